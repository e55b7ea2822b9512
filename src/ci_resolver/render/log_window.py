"""A screenful of a log that may be huge."""

from dataclasses import dataclass
from io import BytesIO
from itertools import islice

from ci_resolver.domain.diagnosis import LogLine
from ci_resolver.redaction import printable

_LINES = 500
_BEFORE = 100
_WIDEST = 2000
_STRIDE = 1 << 16


@dataclass(frozen=True)
class LogWindow:
    lines: tuple[LogLine, ...]
    total: int

    @property
    def earlier(self) -> int:
        """The line whose window ends just above this one."""
        return max(1, self.lines[0].line - _LINES + _BEFORE)


def window_at(log: bytes, line: int) -> LogWindow:
    """With some of what led up to that line. A log that has no such line shows its end."""
    total = log.count(b"\n") + (log[-1:] not in (b"", b"\n"))
    first = max(1, min(line - _BEFORE, total - _LINES + 1))
    stream, skipped = BytesIO(log), 0
    while skipped + (ahead := log.count(b"\n", stream.tell(), stream.tell() + _STRIDE)) < first - 1:
        skipped += ahead
        stream.seek(_STRIDE, 1)
    wanted = islice(stream, first - 1 - skipped, first - 1 - skipped + _LINES)
    return LogWindow(tuple(LogLine(number, _shown(text)) for number, text in enumerate(wanted, first)), total)


def _shown(line: bytes) -> str:
    line = line.rstrip(b"\r\n")
    cut = f" … ({len(line) - _WIDEST:,} more bytes)" if len(line) > _WIDEST else ""
    return printable(line[:_WIDEST].decode(errors="replace")) + cut
