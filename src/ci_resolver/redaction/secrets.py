"""Masking every secret in a text, at a cost that follows how suspicious the text is."""

from collections.abc import Iterator

from ci_resolver.redaction.assignments import BY_NAME
from ci_resolver.redaction.masks import compiled
from ci_resolver.redaction.private_keys import mask_private_keys
from ci_resolver.redaction.shapes import BY_SHAPE

_MASKS = (*BY_SHAPE, *BY_NAME)
# From here on, one pass that picks out the suspicious lines repays compiling it.
_LONG_TEXT = 64 * 1024
# Masking one secret can bring another into view, as when a quote goes with it.
_MAX_ROUNDS = 5


def redact(text: str) -> str:
    """The text with each secret masked. It keeps its line feeds."""
    return redact_bytes(text.encode("utf-8", "surrogatepass")).decode("utf-8", "surrogatepass")


def redact_bytes(data: bytes) -> bytes:
    """Like `redact`, for bytes in any encoding that extends ASCII."""
    data = mask_private_keys(data)
    if len(data) < _LONG_TEXT:
        return _masked(data)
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
