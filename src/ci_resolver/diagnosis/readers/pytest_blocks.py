"""One failure in pytest's long or short traceback style."""

import re

from ci_resolver.diagnosis.expectations import from_python
from ci_resolver.diagnosis.lines import Lines, until
from ci_resolver.diagnosis.traces import (
    POINTERS,
    PYTHON_CHAIN,
    PYTHON_FRAME,
    Trace,
    is_library,
    project_frames,
    python_trace,
)
from ci_resolver.domain.diagnosis import Frame, LogLine

_CAPTURED = re.compile(r"-+ (?:Captured|generated xml|coverage:) .* -+$")
_PLACE = re.compile(r"(?P<path>[^\s>][^:]*\.\w+|<[^>]+>):(?P<line>\d+)(?::|: (?P<short>in \S+)|: [\w.]+)?$")
_ERROR = re.compile(r"E(?: {3}| +(?=fixture )|$)")
_DOCTEST = re.compile(r"(?P<path>.+):(?P<line>\d+): (?:DocTestFailure|UnexpectedException)$")
_DOCTEST_LISTING = re.compile(r"\d{3,}(?: |$)")
_WORKER = re.compile(r"\[gw\d+\] ")


def pytest_trace(block: Lines) -> Trace:
    """`block` is not empty."""
    lines = [line for line in until(block, _CAPTURED) if not _WORKER.match(line.text)] or block
    if doctest := next(filter(None, (_DOCTEST.match(line.text) for line in lines)), None):
        return _doctest_trace(lines, Frame(doctest["path"], int(doctest["line"])))
    if not any(_ERROR.match(line.text) for line in lines):
        return python_trace(lines)

    frames: list[Frame] = []
    context: list[str] = []
    message: list[LogLine] = []
    listing: list[str] = []  # the function's source, down to the failing statement
    statement: list[str] = []
    source = ""
    after_short_place = False
    for line in lines:
        text = line.text
        if PYTHON_CHAIN.match(text):
            context += [each.text[1:].strip() for each in message]
            message = []
        elif _ERROR.match(text):
            after_short_place = False
            if not message and (frame := PYTHON_FRAME.match(text[1:])):
                frames.append(Frame(frame["path"], int(frame["line"])))
            elif text != "E" and not POINTERS.match(text[1:]) and "available fixtures:" not in text:
                message.append(line)
        elif place := _PLACE.match(text):
            frames.append(Frame(place["path"], int(place["line"])))
            after_short_place = bool(place["short"]) and not is_library(place["path"])
            if statement and not is_library(place["path"]):
                # The count tells apart two assertions that are spelt alike.
                context += [*statement, str(listing.count(statement[0]))]
            source = " ".join(statement)
            listing, statement = [], []
        elif POINTERS.match(text) or "available fixtures:" in text:
            continue
        elif after_short_place and text.startswith(" "):
            source = source or text.strip()
            context.append(text.strip())
        elif text.startswith(">") or (statement and text.startswith(" ") and not message):
            statement.append(text[1:].strip())
        elif not statement:
            listing.append(text.strip())

    words = [line.text[1:].strip() for line in message]
    # A syntax error quotes the source before it names itself.
    error = next((line for line in message if re.match(r"E +(?:Syntax|Indentation|Tab)Error", line.text)), None)
    error = error or (message[0] if message else lines[0])
    return Trace(error, words, project_frames(frames[::-1]), context, from_python(source, words))


def _doctest_trace(lines: Lines, place: Frame) -> Trace:
    """A numbered listing that ends at the failing example, then what was expected and what came."""
    listing = [line for line in lines if _DOCTEST_LISTING.match(line.text)]
    said = [line.text.strip() for line in lines if line.text and not _DOCTEST_LISTING.match(line.text)]
    example = listing[-1] if listing else lines[0]
    return Trace(example, said, project_frames([place]), [_DOCTEST_LISTING.sub("", example.text).strip()])
