"""Making untrusted text safe to store and show: no secrets, no terminal control codes."""

from ci_resolver.redaction.controls import printable
from ci_resolver.redaction.fences import fenced, ticks_for
from ci_resolver.redaction.secrets import redact, redact_bytes

__all__ = ["fenced", "printable", "redact", "redact_bytes", "sanitised", "ticks_for"]


def sanitised(text: str) -> str:
    """Masked before and after its control codes go: one can set a secret off from a word, or split it in two."""
    masked = redact(text)
    shown = printable(masked)
    return shown if shown == masked else redact(shown)
