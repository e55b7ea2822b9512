"""pytest: the short summary names the failures, the sections above it explain them."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ci_resolver.diagnosis.expectations import from_python
from ci_resolver.diagnosis.lines import Lines, blocks, find, following, numbers, until
from ci_resolver.diagnosis.readers.pytest_blocks import pytest_trace
from ci_resolver.diagnosis.reading import Sighting, ToolRun, no_tests, one_per_test, whole_run
from ci_resolver.diagnosis.traces import POINTERS, Trace, project_frames
from ci_resolver.domain.diagnosis import Counts, Frame

_TOTALS_TEXT = r"(?:=+ )?((?:\d+ [a-z ]+, )*\d+ (?:subtests )?(?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun)|no tests ran) in [\d.]+ ?s"  # noqa: E501
_SECTIONS = r"=+ (?:test session starts|FAILURES|ERRORS|short test summary info) =+$"
_CONFTEST_TEXT = r"\w+ while loading conftest '(.+)'"

_TOTALS = re.compile(_TOTALS_TEXT)
_CONFTEST = re.compile(_CONFTEST_TEXT)
_OPENING = re.compile(
    rf"{_SECTIONS}|{_TOTALS_TEXT}|[.FEsxXuR,-]+ *\[ *\d+%\]$|bringing up nodes"
    r"|(?:FAILED|ERROR) \S+\.py(?:::| - |$)"
)
_SESSION = re.compile(r"=+ test session starts =+$")
_SECTION = re.compile(
    r"=+ (FAILURES|ERRORS|PASSES|XFAILURES|XPASSES|short test summary info|warnings summary.*|tests coverage|slowest.*"
    r"|rerun test summary info) =+$"
)
_TITLE = re.compile(r"_+ (?!_ )(.+?) _+$")
_PHASE = re.compile(r"ERROR (?:at \w+ of|collecting) ")
_ENTRY = re.compile(
    r"(?P<kind>FAILED|ERROR|SUBFAILED(?P<sub>[\[(].*?[\])])) (?!\()"
    r"(?P<node>[^\s\[][^\[]*?(?:\[.*?\])?)(?: - (?P<message>.*))?$"
)
_AFTER_ENTRY = re.compile(rf"(?:SKIPPED|XFAIL|XPASS|PASSED|RERUN|SUB[A-Z]+)\b|!{{3,}} |{_TOTALS_TEXT}")
_ONE_LINE = re.compile(r"(?P<path>\S+\.py):(?P<line>\d+): (?P<message>.+)")
_STOPPED = re.compile(r"!+ .+ !+$|INTERNALERROR>|.*(?:worker|node) '?gw\d+'? crashed")
_COVERAGE = re.compile(r"(?:FAIL Required test coverage of|ERROR: Coverage failure: total of) ")
_CRASH = re.compile(
    r".*Fatal Python error: |INTERNALERROR> \w+(?:Error|Exception)|!+ (?:Keyboard|_pytest.outcomes.Exit)"
)


@dataclass(frozen=True)
class _Failure:
    node: str
    trace: Trace
    block: Lines
    at_collection: bool


def read(lines: Lines) -> Iterator[ToolRun]:
    for run, printed in _runs(lines):
        yield _read_run(run, printed)
    for index, line in enumerate(lines):
        if conftest := _CONFTEST.match(line.text):
            block = following(lines, index, re.compile(r"E |\s|\S+:\d+: in |<frozen").match)
            sighting = pytest_trace(block).sighting("pytest", "pytest-collection", block, unloaded=conftest[1])
            if not any(_TITLE.match(earlier.text) for earlier in lines[:index]):
                yield ToolRun(sightings=[sighting], claimed=numbers(block), no_test_ran=True, cut_short=True)
            return


def _runs(lines: Lines) -> Iterator[tuple[Lines, set[int]]]:
    """Each run, with the lines in it that belong to a pytest which one of its tests started."""
    start = find(lines, _OPENING)
    while start is not None:
        printed: set[int] = set()
        stop, depth = len(lines), 0
        for index in range(start, len(lines)):
            text = lines[index].text
            if index > start and _SESSION.match(text):
                if depth or "Captured" in lines[index - 1].text or "running: " in lines[index - 1].text:
                    depth += 1
                else:
                    stop = index
                    break
            if depth:
                printed.add(lines[index].line)
            if _TOTALS.match(text):
                if not depth:
                    stop = index + 1
                    break
                depth -= 1
        yield lines[start:stop], printed
        start = find(lines, _OPENING, stop)


def _read_run(run: Lines, printed: set[int]) -> ToolRun:
    own = [line for line in run if line.line not in printed]
    failures = _failures(own)
    sightings = one_per_test(_sightings(failures))
    totals = _TOTALS.match(run[-1].text)
    tally = {word.removesuffix("s"): int(n) for n, word in re.findall(r"(\d+) ([a-z ]+)", totals[1] if totals else "")}
    failed = tally.get("failed", 0) + tally.get("error", 0)
    passed = tally.get("passed", 0) + tally.get("xpassed", 0)
    skipped = tally.get("skipped", 0) + tally.get("xfailed", 0)
    uncollected = sum(failure.at_collection for failure in failures)

    coverage = [line for line in own if _COVERAGE.match(line.text)]
    if coverage:
        sightings.append(whole_run("pytest", "coverage-floor", coverage[-1], run))
    crash = next((line for line in own if _CRASH.match(line.text)), None) if not totals or not failures else None
    if crash:
        sightings.append(whole_run("pytest", "pytest-crash", crash, run))
    found_nothing = bool(totals) and not (failed or passed or skipped)
    if found_nothing and not crash:
        sightings.append(no_tests("pytest", run[-1], run))
    return ToolRun(
        sightings=sightings,
        claimed=numbers(run),
        counts=Counts(failed + passed + skipped, failed, skipped) if totals else None,
        totals_agree=bool(totals) and failed == len(failures) and not crash and not found_nothing,
        passed=bool(totals) and not failed and not sightings,
        no_test_ran=bool(totals) and passed + failed == uncollected and bool(sightings),
        cut_short=not totals or bool(uncollected or crash) or any(_STOPPED.match(line.text) for line in own),
    )


def _failures(run: Lines) -> list[_Failure]:
    explained: dict[tuple[bool, str], deque[Lines]] = defaultdict(deque)
    places: dict[str, deque[Frame]] = defaultdict(deque)
    summary = run if find(run, _SECTION) is None else []
    for heading, section in blocks(run, _SECTION):
        if heading[1] == "short test summary info":
            summary = section
        elif heading[1] in ("FAILURES", "ERRORS"):
            titled = list(blocks(section[:-1] if _TOTALS.match(section[-1].text) else section, _TITLE))
            for ruled, block in titled:
                name = _PHASE.sub("", ruled[1]).removeprefix("[doctest] ")
                explained[heading[1] == "ERRORS", name].append(until(block, _STOPPED, 2))
            for line in () if titled else section:
                if place := _ONE_LINE.match(line.text):
                    places[place["message"]].append(Frame(place["path"], int(place["line"])))

    failures = []
    for entry, lines in blocks(summary, _ENTRY):
        path, _, name = entry["node"].partition("::")
        if not name and not re.fullmatch(r"[\w./@+ -]+", path):
            continue
        suffix = f" {entry['sub']}" if entry["sub"] else ""
        name, bracket, parameters = name.partition("[")
        title = name.replace("::", ".") + bracket + parameters + suffix or path
        if waiting := explained.get((entry["kind"] == "ERROR", title)):
            block = waiting.popleft()
            trace = pytest_trace(block[1:] or block)
        else:
            block = until(lines, _AFTER_ENTRY, 1)
            trace = _summary_trace(entry["message"], block, places)
        failures.append(_Failure(entry["node"] + suffix, trace, block, at_collection=not name))
    # With -rN or -rs, the summary leaves failures out.
    failures += [_unlisted(title, block) for (_, title), waiting in explained.items() for block in waiting]
    return sorted(failures, key=lambda failure: failure.block[0].line)


def _summary_trace(message: str | None, block: Lines, places: dict[str, deque[Frame]]) -> Trace:
    if not message:
        return Trace(block[0], [])
    words = [message, *(line.text.strip() for line in block[1:] if line.text and not POINTERS.match(line.text))]
    frames = project_frames([places[message].popleft()] if places.get(message) else [])
    return Trace(block[0], words, frames, expected=from_python("", words))


def _unlisted(title: str, block: Lines) -> _Failure:
    trace = pytest_trace(block[1:] or block)
    if "ERROR collecting" in block[0].text:
        return _Failure(title, trace, block, at_collection=True)
    name, bracket, parameters = title.partition("[")
    path = next((frame.path for frame in reversed(trace.frames) if "test" in frame.path), None)
    node = name.replace(".", "::") + bracket + parameters
    return _Failure(f"{path}::{node}" if path else node, trace, block, at_collection=False)


def _sightings(failures: list[_Failure]) -> Iterator[Sighting]:
    # A test can fail and then break in its teardown. pytest prints the teardown first, and the failure matters more.
    for failure in sorted(failures, key=lambda failure: "ERROR at teardown of " in failure.block[0].text):
        trace, node = failure.trace, failure.node
        if failure.at_collection:
            sighting = trace.sighting("pytest", "pytest-collection", failure.block, unloaded=node)
            yield replace(sighting, location=sighting.where() or Frame(node))
        elif not re.fullmatch(r"contains \d+ failed subtests?", "".join(trace.message[:1])):
            rule = "pytest-setup-error" if "ERROR at setup of " in failure.block[0].text else "pytest-failure"
            yield trace.sighting("pytest", rule, failure.block, test=node)
