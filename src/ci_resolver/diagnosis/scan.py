"""Dividing a log among the readers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ci_resolver.diagnosis.lines import Lines, joined
from ci_resolver.diagnosis.readers import CHECKERS, TEST_RUNNERS, UNATTRIBUTED, Reader
from ci_resolver.diagnosis.reading import ToolRun, claimed_by


@dataclass(frozen=True)
class Scan:
    readings: Sequence[ToolRun]
    test_runs: Sequence[ToolRun]  # those of the readings that are a test runner's
    unclaimed: Lines
    # The unclaimed lines after the last test run. A stray error before that may be something that a test printed.
    after_tests: Lines
    # The lines of test runs that failed in a way that their listed failures do not explain.
    in_unfinished_tests: Lines
    # The lines that no signature stands for.
    not_summed_up: Lines


def scan_lines(lines: Lines) -> Scan:
    test_runs, rest = _read(TEST_RUNNERS, lines)
    checks, rest = _read(CHECKERS, rest)
    tests_end = max(_claimed(test_runs), default=0)
    others, after_tests = _read(UNATTRIBUTED, [line for line in rest if line.line > tests_end])
    readings = [*test_runs, *checks, *others]
    unfinished = _claimed(run for run in test_runs if run.totals_agree is False)
    unfinished -= claimed_by(sighting for run in test_runs for sighting in run.sightings)
    summed_up = _claimed(
        reading
        for reading in readings
        if reading.totals_agree is not False and all(sighting.identity for sighting in reading.sightings)
    )
    return Scan(
        readings=readings,
        test_runs=test_runs,
        unclaimed=[*(line for line in rest if line.line <= tests_end), *after_tests],
        after_tests=after_tests,
        in_unfinished_tests=[line for line in lines if line.line in unfinished],
        not_summed_up=[line for line in lines if line.line not in summed_up],
    )


def _read(readers: Sequence[Reader], lines: Lines) -> tuple[list[ToolRun], Lines]:
    """The readings, and the lines that none of them claimed."""
    readings: list[ToolRun] = []
    text = joined(lines).encode()
    for reader in readers:
        if reader.is_needed(text) and (found := [each for each in reader.read(lines) if each.claimed]):
            readings += found
            claimed = _claimed(found)
            lines = [line for line in lines if line.line not in claimed]
            text = joined(lines).encode()
    return readings, lines


def _claimed(readings: Iterable[ToolRun]) -> set[int]:
    return set[int]().union(*(reading.claimed for reading in readings))
