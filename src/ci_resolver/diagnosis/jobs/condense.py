"""Cutting a log of any size down to what can be studied, in one pass and in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from ci_resolver.runners.shared.patterns import compiled

WHOLE_UP_TO = 4 * 1024 * 1024
_BLOCK = 64 * 1024
_LINE_END_KEPT = 8 * 1024
_RECENT_BLOCKS = 6
_FIRST_WINDOWS, _LAST_WINDOWS = 48, 16
_BEFORE, _AFTER = 2 * 1024, 6 * 1024

_STEP_BEGINS = (b"##[group]Run ", b"##[section]Starting: ", b"travis_time:start:")
_STEP_FAILS = r'##\[error\]Process completed with exit code|" (?:failed and )?exited with [1-9]'
_LOUD = (
    r"FAILED|FAIL[:\s]|FAILURE|[Ee]rror(?:\[\w+\])?:|error [A-Z]{2}\d|ERROR[:\]]|##\[error\]|npm (?:ERR!|error)"
    r"|Exception[: ]|Traceback \(|panic(?::|ked)|fatal:|No space left|command not found|not ok \d|●|✗|✕|✖|✘"
)


class Piece(NamedTuple):
    first_line: int
    data: bytes  # whole lines


def pieces_of(chunks: Iterable[bytes]) -> Iterator[Piece]:
    """Blocks of whole lines. Of a line that is longer than a block, the two ends are kept."""
    line, unfinished = 1, b""
    for chunk in chunks:
        for start in range(0, len(chunk), _BLOCK):
            whole, newline, rest = chunk[start : start + _BLOCK].rpartition(b"\n")
            if newline:
                data, unfinished = b"".join((unfinished, whole, newline)), rest
                yield Piece(line, data)
                line += data.count(b"\n")
            elif len(unfinished := unfinished + rest) > _BLOCK:
                # Cut between words, or half of a secret would no longer be recognised.
                head = unfinished[:_LINE_END_KEPT].rpartition(b" ")[0]
                unfinished = head + b" \xe2\x80\xa6 " + unfinished[-_LINE_END_KEPT:].split(b" ", 1)[-1]
    if unfinished:
        yield Piece(line, unfinished + b"\n")


def condense(pieces: Iterable[Piece]) -> list[Piece]:
    """All of a log of ordinary size. Of a larger one: its start, its end, and the first failed step's loud places."""
    pieces, seen, size = iter(pieces), [], 0
    for piece in pieces:
        seen.append(piece)
        if (size := size + len(piece.data)) > WHOLE_UP_TO:
            return _without_overlap(_select(chain(seen, pieces)))
    return seen


def _select(pieces: Iterator[Piece]) -> list[Piece]:
    kept = [next(pieces)]
    recent: deque[Piece] = deque(kept, maxlen=_RECENT_BLOCKS)
    first: list[Piece] = []
    last: deque[Piece] = deque(maxlen=_LAST_WINDOWS)
    loud, fails = compiled(_LOUD), compiled(_STEP_FAILS)
    for piece in pieces:
        recent.append(piece)
        data = piece.data
        if fails.search(data):
            break
        position = max(data.rfind(marker) for marker in _STEP_BEGINS)
        if position >= 0:
            first, last = [_window(piece, position)], deque(maxlen=_LAST_WINDOWS)
        position = max(position, 0)
        while position < len(data) and (hit := loud.search(data, position)):
            has_room = len(first) < _FIRST_WINDOWS
            (first if has_room else last).append(_window(piece, hit.start()))
            position = hit.start() + _AFTER if has_room else len(data)
    return [*kept, *first, *last, *recent, *deque(pieces, maxlen=2)]


def _window(piece: Piece, position: int) -> Piece:
    data = piece.data
    start = data.rfind(b"\n", 0, max(0, position - _BEFORE)) + 1
    end = data.find(b"\n", position + _AFTER) + 1 or len(data)
    return Piece(piece.first_line + data.count(b"\n", 0, start), data[start:end])


def _without_overlap(pieces: list[Piece]) -> list[Piece]:
    result, next_line = [], 1
    for first_line, data in sorted(pieces):
        end = first_line + data.count(b"\n")
        if end > next_line:
            repeated = max(0, next_line - first_line)
            result.append(Piece(first_line + repeated, data.split(b"\n", repeated)[-1]))
            next_line = end
    return result
