"""Dividing a log among the readers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ci_resolver.diagnosis.readers import CHECKERS, UNATTRIBUTED, Reader
from ci_resolver.runners import all_runners
from ci_resolver.runners.protocol import Runner
from ci_resolver.runners.shared.lines import Lines, joined
from ci_resolver.runners.shared.patterns import compiled
from ci_resolver.runners.shared.sightings import ToolRun, claimed_by


@dataclass(frozen=True)
class Scan:
    tool_runs: Sequence[ToolRun]
    test_runs: Sequence[ToolRun]  # those that are a test runner's
    unclaimed: Lines
    # The unclaimed lines after the last test run. A stray error before that may be something that a test printed.
    after_tests: Lines
    # The lines of test runs that failed in a way that their listed failures do not explain.
    in_unfinished_tests: Lines
    # The lines that no signature stands for.
    not_summed_up: Lines


def scan_lines(lines: Lines) -> Scan:
    # Test runners come first, because a test can print anything.
    test_runs, rest = _read([runner for runner in all_runners() if runner.trigger], lines)
    checks, rest = _read(CHECKERS, rest)
    tests_end = max(_claimed(test_runs), default=0)
    others, after_tests = _read(UNATTRIBUTED, [line for line in rest if line.line > tests_end])
    tool_runs = [*test_runs, *checks, *others]
    unfinished = _claimed(run for run in test_runs if run.totals_agree is False)
    unfinished -= claimed_by(sighting for run in test_runs for sighting in run.sightings)
    summed_up = _claimed(
        run
        for run in tool_runs
        if run.totals_agree is not False and all(sighting.identity for sighting in run.sightings)
    )
    return Scan(
        tool_runs=tool_runs,
        test_runs=test_runs,
        unclaimed=[*(line for line in rest if line.line <= tests_end), *after_tests],
        after_tests=after_tests,
        in_unfinished_tests=[line for line in lines if line.line in unfinished],
        not_summed_up=[line for line in lines if line.line not in summed_up],
    )


def _read(readers: Sequence[Reader | Runner], lines: Lines) -> tuple[list[ToolRun], Lines]:
    """The runs that the readers found, and the lines that none of them claimed."""
    tool_runs: list[ToolRun] = []
    text = joined(lines).encode()
    for reader in readers:
        is_needed = compiled(f"(?m){reader.trigger}").search(text)
        if is_needed and (found := [each for each in reader.read_output(lines) if each.claimed]):
            tool_runs += found
            claimed = _claimed(found)
            lines = [line for line in lines if line.line not in claimed]
            text = joined(lines).encode()
    return tool_runs, lines


def _claimed(tool_runs: Iterable[ToolRun]) -> set[int]:
    return set[int]().union(*(run.claimed for run in tool_runs))
