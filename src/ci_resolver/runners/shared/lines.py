"""Cleaned, numbered lines, and the ways readers cut them up."""

import re
from collections.abc import Callable, Iterator, Sequence

from ci_resolver.domain.diagnosis import LogLine
from ci_resolver.redaction import sanitised
from ci_resolver.runners.shared.signature import fingerprint, normalise

Lines = Sequence[LogLine]

# Readers match single lines with `re`, which backtracks: the cap bounds what one line can cost.
MAX_LINE = 1000
_MAX_NORMALISED = 100_000
_EXCERPT_LINES = 40


def clean_lines(text: str, root: str | None, first_line: int = 1) -> list[LogLine]:
    """Lines without control codes and secrets, in which paths under `root` are relative."""
    rows = clean(text, root).removesuffix("\n").split("\n") if text else []
    return [LogLine(number, capped(row.rstrip())) for number, row in enumerate(rows, first_line)]


def clean(text: str, root: str | None) -> str:
    # Control codes go first, since a colour can split a path.
    return _relative(sanitised(text), root)


def _relative(text: str, root: str | None) -> str:
    root = (root or "").rstrip("/")
    if not root:
        return text
    if "file://" in text:
        from urllib.parse import quote

        text = text.replace(f"file://{quote(root)}/", "").replace(f"file://{root}/", "")
    if root not in text:
        return text
    text = text.replace(f"/private{root}", root)  # as macOS reports its temporary folders
    # With the literal first, the search can skip ahead to it.
    under_root = re.compile(rf"{re.escape(root)}(?<![\w./-]{re.escape(root)})(?:(/)|(?![\w-]|\.\w))")
    return under_root.sub(lambda match: "" if match[1] else ".", text)


def capped(row: str) -> str:
    """Both ends of a long line: a compiler's command line ends with its error."""
    if len(row) <= MAX_LINE:
        return row
    head, tail = row[: MAX_LINE // 2], row[-(MAX_LINE // 2 - 20) :]
    head, tail = head.rpartition(" ")[0] or head, tail.partition(" ")[2] or tail
    # The mark stands for what was cut, so two failures that differ only there still get different signatures.
    cut = row[len(head) : -len(tail)]
    mark = fingerprint([normalise(cut[:_MAX_NORMALISED]), cut[_MAX_NORMALISED:]])
    return f"{head} … [{mark[:8]}] … {tail}"


def joined(lines: Lines) -> str:
    return "\n".join(line.text for line in lines)


def numbers(lines: Lines) -> set[int]:
    return {line.line for line in lines}


def indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def find(lines: Lines, pattern: re.Pattern[str], start: int = 0) -> int | None:
    """The index of the first line, from `start` on, that begins with the pattern."""
    return next((index for index in range(start, len(lines)) if pattern.match(lines[index].text)), None)


def until(lines: Lines, pattern: re.Pattern[str], start: int = 0) -> Lines:
    return lines[: find(lines, pattern, start)]


def following(lines: Lines, head: int, belongs: Callable[[str], object]) -> Lines:
    """The line at `head`, and the unbroken run of lines after it that belong to it."""
    end = head + 1
    while end < len(lines) and belongs(lines[end].text):
        end += 1
    return lines[head:end]


def blocks(lines: Lines, heading: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Lines]]:
    """Each heading, with the lines from it up to the next."""
    found = [(index, match) for index, line in enumerate(lines) if (match := heading.match(line.text))]
    for position, (start, match) in enumerate(found, 1):
        yield match, lines[start : found[position][0] if position < len(found) else None]


def runs(lines: Lines, opening: re.Pattern[str], closing: re.Pattern[str]) -> Iterator[Lines]:
    """Each stretch from an opening line to a closing one, or to the end of a log that was cut off."""
    start = find(lines, opening)
    while start is not None:
        end = find(lines, closing, start)
        stop = len(lines) if end is None else end + 1
        yield lines[start:stop]
        start = find(lines, opening, stop)


def excerpt(block: Lines, error: LogLine) -> tuple[LogLine, ...]:
    """The block, or if it is long the part around the error. The failing source line is just before or after that."""
    at = next((index for index, line in enumerate(block) if line.line == error.line), 0)
    start = max(0, min(at - _EXCERPT_LINES // 2, len(block) - _EXCERPT_LINES))
    shown = list(block[start : start + _EXCERPT_LINES])
    marked = next((index for index in range(at, len(block)) if re.match(r"\s*> +\d+ \|", block[index].text)), 0)
    if marked >= start + _EXCERPT_LINES:
        shown[-1] = block[marked]
    while shown and not shown[-1].text:
        shown.pop()
    return tuple(shown)
