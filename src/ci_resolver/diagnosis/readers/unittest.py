"""Python's unittest."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ci_resolver.diagnosis.lines import Lines, blocks, find, numbers, runs, until
from ci_resolver.diagnosis.reading import Sighting, ToolRun, no_tests
from ci_resolver.diagnosis.traces import python_trace
from ci_resolver.domain.diagnosis import Counts

_OPENING = re.compile(r"[.FEsxu]+$|\w+ \([\w.]+\)(?:$| \.\.\.)|={70}$|Ran \d+ tests? in ")
_VERDICT = re.compile(r"(?:OK|FAILED|NO TESTS RAN)(?: \((?:[a-z ]+=\d+(?:, )?)+\))?$")
_RAN = re.compile(r"Ran (\d+) tests? in ")
_HEADING = re.compile(r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (?P<name>\S+) \((?P<owner>[^\s()]*)\)(?P<subtest> .*)?$")
_RULER = re.compile(r"(?:-{70}|={70})$")
_TRACE_END = re.compile(rf"{_RULER.pattern}|Std(?:out|err):$")
_LOADER = "unittest.loader._FailedTest"


def read(lines: Lines) -> Iterator[ToolRun]:
    for run in runs(lines, _OPENING, _VERDICT):
        if find(run, _RAN) is not None or find(run, _HEADING) is not None:
            yield _read_run(run)


def _read_run(run: Lines) -> ToolRun:
    failures = [_sighting(heading, until(block, _RAN)) for heading, block in blocks(run, _HEADING)]
    ran = next((int(match[1]) for line in reversed(run) if (match := _RAN.match(line.text))), None)
    if ran is None or not _VERDICT.match(run[-1].text):
        return ToolRun(sightings=failures, claimed=numbers(run), totals_agree=False, cut_short=True)
    tally = {word.strip(): int(count) for word, count in re.findall(r"([a-z ]+)=(\d+)", run[-1].text)}
    failed = sum(tally.get(word, 0) for word in ("failures", "errors", "unexpected successes"))
    skipped = tally.get("skipped", 0) + tally.get("expected failures", 0)
    unloaded = sum(_LOADER in failure.block[0].text for failure in failures)
    return ToolRun(
        sightings=failures if ran or failures else [no_tests("unittest", run[-1], run)],
        claimed=numbers(run),
        # Each subtest counts as a failure, and not as a test.
        counts=Counts(max(ran, failed + skipped), failed, skipped),
        totals_agree=failed == len(failures),
        passed=not failed,
        no_test_ran=ran == unloaded,
        cut_short=any(failure.unloaded for failure in failures),
    )


def _sighting(heading: re.Match[str], block: Lines) -> Sighting:
    name, owner = heading["name"], heading["owner"]
    body = until(block[(find(block, _RULER) or 0) + 1 :], _TRACE_END)
    trace = python_trace(body or block[:1])
    if owner.startswith(_LOADER):
        return trace.sighting("unittest", "unittest-import", block, unloaded=name)
    # Before Python 3.11 the brackets hold only the class.
    test = owner if owner.endswith(f".{name}") else f"{owner}.{name}"
    sighting = trace.sighting("unittest", "unittest-failure", block, test=test + (heading["subtest"] or ""))
    return replace(sighting, unloaded=owner) if name in ("setUpClass", "setUpModule") else sighting
