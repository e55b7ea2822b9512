"""Masking every secret in a text, at a cost that follows how suspicious the text is."""

from collections.abc import Iterator
from functools import lru_cache

from ci_resolver.redaction.assignments import BY_NAME
from ci_resolver.redaction.controls import printable
from ci_resolver.redaction.cookies import COOKIES
from ci_resolver.redaction.masks import CODES, MASK, compiled
from ci_resolver.redaction.private_keys import mask_private_keys
from ci_resolver.redaction.shapes import BY_SHAPE

_MASKS = (*BY_SHAPE, *COOKIES, *BY_NAME)
# From here on, one pass that picks out the suspicious lines repays compiling it.
_LONG_TEXT = 64 * 1024
# Masking one secret can bring another into view, as when a quote goes with it.
_MAX_ROUNDS = 5
_NO_CONTROL = b"\t\n" + bytes(range(0x20, 0x7F))
# What is left of a secret whose start was enough to know it by.
_REST_AFTER_CODES = rf"""\[REDACTED\](?:{CODES}+[^\s"',;&()<>{{}}\[\]\\\x1b]*\w=*)+"""


def redact(text: str) -> str:
    """The text with each secret masked. It keeps its line feeds."""
    return redact_bytes(text.encode("utf-8", "surrogatepass")).decode("utf-8", "surrogatepass")


def sanitised(text: str) -> str:
    """Masked before and after its control codes go: one can set a secret off from a word, or split it in two."""
    masked = _masked_as_written(text.encode("utf-8", "surrogatepass")).decode("utf-8", "surrogatepass")
    shown = printable(masked)
    return shown if shown == masked else _masked_as_written(shown.encode()).decode()


def redact_bytes(data: bytes) -> bytes:
    """Like `redact`, for bytes in any encoding that extends ASCII."""
    masked = _masked_as_written(data)
    if not masked.translate(None, _NO_CONTROL):
        return masked
    # A control code can split a secret in two. A line in which one does loses its codes.
    shown = printable(masked.decode(errors="replace")).encode()
    again = _masked_as_written(shown) if shown != masked else shown
    if again == shown:
        return masked
    lines = zip(masked.split(b"\n"), shown.split(b"\n"), again.split(b"\n"), strict=True)
    return b"\n".join(written if before == after else after for written, before, after in lines)


def _masked_as_written(data: bytes) -> bytes:
    data = mask_private_keys(data)
    masked = _masked(data) if len(data) < _LONG_TEXT else _masked_long(data)
    return bytes(compiled(_REST_AFTER_CODES).sub(MASK, masked)) if MASK + b"\x1b" in masked else masked


@lru_cache(maxsize=2)  # several readers clean one log, with its control codes and without
def _masked_long(data: bytes) -> bytes:
    spans = list(_suspicious_lines(data))
    masked = _masked(b"\n".join(data[start:end] for start, end in spans)).split(b"\n")
    pieces, done = [], 0
    for (start, end), line in zip(spans, masked, strict=False):
        pieces += [data[done:start], line]
        done = end
    return b"".join([*pieces, data[done:]])


def _masked(data: bytes) -> bytes:
    for _ in range(_MAX_ROUNDS):
        before, lowered = data, data.lower()
        for mask in _MASKS:
            if mask.may_apply(lowered):
                data = mask.apply(data)
        if data == before:
            break
    return data


def _suspicious_lines(data: bytes) -> Iterator[tuple[int, int]]:
    any_mask = compiled("|".join(f"(?:{mask.pattern})" for mask in _MASKS), capture=False)
    end = 0
    while match := any_mask.search(data, end):
        start = data.rfind(b"\n", 0, match.start()) + 1
        end = data.find(b"\n", match.end())
        end = len(data) if end < 0 else end
        yield start, end
