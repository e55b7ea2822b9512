"""An uncaught exception that ended a Python or Node.js program."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ci_resolver.diagnosis.lines import Lines, find, following, numbers
from ci_resolver.diagnosis.readers import triggers
from ci_resolver.diagnosis.reading import Sighting, ToolRun
from ci_resolver.diagnosis.traces import PYTHON_CHAIN, Trace, javascript_trace, project_frames, python_trace
from ci_resolver.domain.diagnosis import FailureClass, Frame

_PYTHON_OPENING = re.compile(triggers.CRASHES_PYTHON)
_NODE_CLOSING = re.compile(triggers.CRASHES_NODE)
# A syntax error at the end of a file has no source to point at.
_NODE_THROWN = re.compile(r"\s*\^+$|SyntaxError: ")
_NODE_PLACE = re.compile(r"(?P<path>\S+):(?P<line>\d+)$")
_MAX_NODE_CRASH_LINES = 200


def read_python(lines: Lines) -> Iterator[ToolRun]:
    start = find(lines, _PYTHON_OPENING)
    while start is not None:
        end = _end_of_traceback(lines, start)
        while end + 3 < len(lines) and PYTHON_CHAIN.match(lines[end + 1].text):
            end = _end_of_traceback(lines, end + 3)
        block = lines[start:end]
        yield _crash(python_trace(block).sighting("python", "python-traceback", block))
        start = find(lines, _PYTHON_OPENING, end)


def _end_of_traceback(lines: Lines, start: int) -> int:
    return min(len(lines), start + len(following(lines, start, lambda text: text.startswith(" "))) + 1)


def read_node(lines: Lines) -> Iterator[ToolRun]:
    start = 0
    while (end := find(lines, _NODE_CLOSING, start)) is not None:
        if crash := node_crash(lines[start : end + 1]):
            trace, block = crash
            yield _crash(trace.sighting("node", "node-exception", block))
        start = end + 1


def node_crash(lines: Lines) -> tuple[Trace, Lines] | None:
    """The uncaught exception that these lines end with: a place, its source, a pointer, then the error."""
    lines = lines[-_MAX_NODE_CRASH_LINES:]
    for index in reversed(range(len(lines) - 3)):
        place = _NODE_PLACE.match(lines[index].text)
        if place and (thrown := find(lines[index : index + 5], _NODE_THROWN, 1)):
            trace = javascript_trace(lines[index + thrown :])
            thrown_at = project_frames([Frame(place["path"], int(place["line"]))])
            return replace(trace, frames=project_frames([*thrown_at, *trace.frames])), lines[index:]
    return None


def _crash(sighting: Sighting) -> ToolRun:
    if sighting.message.startswith("AssertionError"):
        sighting = replace(sighting, failure_class=FailureClass.TEST)
    return ToolRun(sightings=[sighting], claimed=numbers(sighting.block), cut_short=True)
