"""What every way of finding secrets shares. All scanning is RE2, so it takes linear time."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

MASK = b"[REDACTED]"
COLOUR = r"(?:\x1b\[[0-9;]*m)"
CODES = r"(?:\x1b\[[0-9;]*[mK])"  # grep follows each colour with an erase
GAP = rf"(?:[ \t]|{COLOUR})*"


def _after_first_group(match: Any) -> bytes:
    return bytes(match[1]) + MASK


class Mask(NamedTuple):
    stems: str  # lower-case words, one of which every match holds: text with none is not worth compiling for
    pattern: str  # never crosses a line feed
    replacement: Callable[[Any], bytes] = _after_first_group

    def may_apply(self, lowered: bytes) -> bool:
        return any(stem in lowered for stem in self.stems.encode().split())

    def apply(self, data: bytes) -> bytes:
        return bytes(compiled(self.pattern).sub(self.replacement, data))


@cache
def compiled(pattern: str, *, capture: bool = True) -> Any:
    import re2  # slow to import, and most text has nothing suspicious

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # so that invalid UTF-8 cannot end a match early
    options.never_capture = not capture
    options.max_mem = 32 << 20
    return re2.compile(pattern.encode(), options)
