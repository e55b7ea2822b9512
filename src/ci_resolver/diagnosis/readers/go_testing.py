"""go test, with and without -v."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from ci_resolver.diagnosis.expectations import from_message
from ci_resolver.diagnosis.lines import Lines, find, following, numbers, until
from ci_resolver.diagnosis.readers.go_tools import compiler_output
from ci_resolver.diagnosis.reading import Sighting, ToolRun
from ci_resolver.diagnosis.traces import Trace, project_frames
from ci_resolver.domain.diagnosis import Counts, Frame, LogLine

_PACKAGE = re.compile(r"(?P<verdict>ok  |FAIL|\?   )\t(?P<package>\S+)(?P<unbuilt> \[(?:build|setup) failed\])?")
_EVENT = re.compile(r"\s*(?:--- (?P<verdict>FAIL|PASS|SKIP): |=== (?:RUN|CONT|NAME|PAUSE) +)(?P<test>\S+)")

_TOOL = "go test"
_PANIC = re.compile(r"(?:panic|fatal error): ")
_RACE = re.compile(r"WARNING: DATA RACE$")
_RULER = re.compile(r"={18}$")
_OPENING = re.compile("|".join([r"\s*--- (?:FAIL|PASS)|=== RUN|(?:PASS|FAIL)$", _PANIC.pattern, _RULER.pattern]))
_MESSAGE = re.compile(r"\s+(?P<path>\S+\.go):(?P<line>\d+):(?: (?P<text>.*))?$")
_TELLING = re.compile(r"(?i)\b(?:want|expected|got|error|fail|mismatch)")
_FRAME = re.compile(r"\s+(?P<path>\S+\.go):(?P<line>\d+)(?: \+0x\w+.*)?$")
_STANDARD_LIBRARY = re.compile(r"(.*/src/)(?:testing|runtime|time)/\w+\.go")
_RUNNING = re.compile(r"\t\t(\S+) \(\d.*\)$")
_GOROUTINE = re.compile(r"goroutine \d+ ")


def read(lines: Lines) -> Iterator[ToolRun]:
    compiled = compiler_output(lines)
    lines = [line for line in lines if line.line not in compiled]
    start = 0
    for index, line in enumerate(lines):
        if verdict := _PACKAGE.match(line.text):
            section = lines[start : index + 1]
            # What precedes the first package may be another tool's output.
            first = find(section, _OPENING)
            section = section[(len(section) - 1 if first is None else first) :]
            closing = [each for each in lines[index + 1 : index + 2] if each.text == "FAIL"]
            reading = _read_package(verdict["package"], section, verdict)
            yield replace(reading, claimed=reading.claimed | numbers(closing))
            start = index + 1 + len(closing)
    if (unfinished := find(lines, _EVENT, start)) is not None:
        yield _read_package("", lines[unfinished:], None)


def _read_package(package: str, section: Lines, verdict: re.Match[str] | None) -> ToolRun:
    claimed = numbers(section)
    if verdict and verdict["unbuilt"]:
        return ToolRun(claimed=claimed, totals_agree=True, no_test_ran=True, cut_short=True)
    if verdict and verdict["verdict"] == "?   ":
        return ToolRun(claimed=claimed, totals_agree=True, passed=True, no_test_ran=True)

    has_passed = verdict is not None and verdict["verdict"] != "FAIL"
    finished = has_passed or any(line.text == "FAIL" for line in section)
    panic_at = None if finished else find(section, _PANIC)
    said, results = _by_test(section[:panic_at])
    failed = [] if has_passed else [test for test, result in results.items() if result == "FAIL"]
    traces = {test: _trace(said[test]) for test in failed}
    if panic_at is not None:
        panic = section[panic_at:]
        running = [match[1] for line in until(panic, _GOROUTINE) if (match := _RUNNING.match(line.text))]
        just_failed = failed[-1:] if any(line.text.startswith("testing.tRunner.func") for line in panic) else []
        for test in running or just_failed or [""]:
            earlier = traces[test].message if test in traces else []
            traces[test] = replace(_panic_trace(panic), context=earlier)
            said[test] += panic
    parents = {test[:slash] for test in traces for slash, character in enumerate(test) if character == "/"}
    sightings = [
        _sighting(package, test, trace, said[test])
        for test, trace in traces.items()
        if test not in parents or any(_MESSAGE.match(line.text) for line in said[test])
    ]
    tally = Counter(results.values())
    is_verbose = any(line.text.startswith("=== RUN") for line in section)
    return ToolRun(
        sightings=sightings,
        claimed=claimed,
        counts=Counts(len(results), tally["FAIL"], tally["SKIP"]) if is_verbose else None,
        totals_agree=has_passed or (bool(sightings) and (finished or panic_at is not None)),
        passed=has_passed,
        no_test_ran=not has_passed and not results and "" in traces,
        cut_short=not finished,
    )


def _by_test(section: Lines) -> tuple[dict[str, list[LogLine]], dict[str, str]]:
    """What each test said, and how it ended."""
    said: dict[str, list[LogLine]] = defaultdict(list)
    results: dict[str, str] = {}
    race: list[LogLine] = []
    test = ""
    depths: dict[int, str] = {}  # without -v, only indentation tells whose message a line is
    in_race = False
    for line in section:
        in_race = bool(_RACE.match(line.text)) or (in_race and not _RULER.match(line.text))
        depth = len(line.text) - len(line.text.lstrip(" "))
        if in_race:
            race.append(line)
        elif event := _EVENT.match(line.text):
            test = event["test"]
            depths = {level: name for level, name in depths.items() if level <= depth and event["verdict"]}
            if event["verdict"]:
                depths[depth + 4] = test
                results[test] = "FAIL" if results.get(test) == "FAIL" else event["verdict"]
                said[test] += [*race, line]
                race = []
        elif line.text == "FAIL" or _PACKAGE.match(line.text):
            test = ""
        elif test and (depth or test.startswith("Example")):
            test = depths.get(depth, test) if _MESSAGE.match(line.text) else test
            said[test].append(line)
    return said, results


def _trace(block: Lines) -> Trace:
    messages = [(line, match) for line in block if (match := _MESSAGE.match(line.text))]
    race_at = find(block, _RACE)
    if race_at is not None:
        # Addresses and the order of the two accesses differ each time.
        frames = _stack(block)
        others = [match["text"] or "" for _, match in messages]
        return Trace(block[race_at], ["DATA RACE", *others], frames, sorted({frame.path for frame in frames}))
    words = [line.text.strip() for line in block if line.text and not _EVENT.match(line.text)]
    if not messages:
        return Trace(block[0], words or ["failed without a message"])
    # t.Log and t.Error print alike.
    error, match = next((each for each in messages if _TELLING.search(each[1]["text"] or "")), messages[-1])
    expected = from_message("\n".join([match["text"] or "", *words]))
    return Trace(error, words, (Frame(match["path"], int(match["line"])),), expected=expected)


def _panic_trace(panic: Lines) -> Trace:
    said = following(panic, 0, lambda text: text and not text.startswith(("\trunning tests", "[signal ")))
    return Trace(panic[0], [line.text.strip() for line in said], _stack(panic))


def _stack(lines: Lines) -> tuple[Frame, ...]:
    frames = [Frame(match["path"], int(match["line"])) for line in lines if (match := _FRAME.match(line.text))]
    goroot = tuple({match[1] for frame in frames if (match := _STANDARD_LIBRARY.fullmatch(frame.path))})
    return project_frames([frame for frame in frames if not frame.path.startswith((*goroot, "_testmain.go"))])


def _sighting(package: str, test: str, trace: Trace, block: Lines) -> Sighting:
    if not test:
        return trace.sighting(_TOOL, "go-panic", block, unloaded=package)
    return trace.sighting(_TOOL, "go-test-failure", block, test=f"{package} > {test}" if package else test)
