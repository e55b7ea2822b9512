"""Tests and checks that both failed and passed on equal inputs."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import mode

from ci_resolver.diagnosis.reports.merge import words_of
from ci_resolver.domain.digests import digest
from ci_resolver.domain.policy import Owner
from ci_resolver.domain.sweep import CheckRun, Concern, Fault, KnownIssue, Share, SweepFinding
from ci_resolver.policy.owner.flake_rates import Rate
from ci_resolver.sweep.findings import costs

_EXAMPLES = 3

_Seen = tuple[CheckRun, Fault]


def flakes(by_check: dict[str, list[CheckRun]], days: int) -> Iterator[SweepFinding]:
    """A test that is flaky in several checks, such as a matrix's legs, is one finding."""
    proven: dict[tuple[str, bool], list[_Seen]] = defaultdict(list)
    passes: dict[tuple[str, bool], int] = defaultdict(int)
    for check, runs in by_check.items():
        for test, seen, passed in _in_one_check(runs):
            proven[test or check, test is not None] += seen
            passes[test or check, test is not None] += passed
    for (subject, is_test), seen in proven.items():
        key = digest(Owner.FLAKE.value, subject if is_test else (None, subject), length=32)
        yield _finding(key, subject, seen, passes[subject, is_test], days)


def flakes_in_issues(issues: Sequence[KnownIssue], found: Collection[str], days: int) -> Iterator[SweepFinding]:
    """Those that `resolve` or `triage` met, perhaps on a Change, and that are not among the keys `found`."""
    lately = (each for each in issues if each.is_open and each.sightings)
    by_key = {it.key: (each, it) for each in lately for it in each.flakes}
    for key, (issue, it) in by_key.items():
        if key not in found:
            times = "once" if issue.sightings == 1 else f"{issue.sightings} times"
            summary = f"Its issue records it {times} in these days; the default branch's runs give no rate."
            summary += f" Likely kind: {it.hint}." if it.hint else ""
            minutes = costs.weekly(issue.sightings * costs.RED_RUN, days)
            evidence = (f"Seen in the check {it.check}.",)
            yield SweepFinding(Concern.FLAKY, key, it.test or it.check, summary, minutes, evidence, hint=it.hint)


def _in_one_check(runs: Sequence[CheckRun]) -> Iterator[tuple[str | None, list[_Seen], int]]:
    faults: dict[str | None, dict[int, Fault]] = defaultdict(dict)
    for position, run in enumerate(runs):
        for fault in run.faults:
            faults[fault.test].setdefault(position, fault)
    rolls = [None if run.roll is None else frozenset(run.roll) for run in runs] if faults else []
    listed = _Listed(frozenset().union(*filter(None, rolls)))
    for test, failed in faults.items():
        names = listed.names_of(test) if test else frozenset()
        passed = [
            run
            for position, (run, roll) in enumerate(zip(runs, rolls, strict=True))
            if position not in failed and _shows_a_pass(run, roll, names)
        ]
        passed_on = {run.inputs for run in passed}
        # A failure with no pass beside it may be a real defect, and counts neither way.
        seen = [(runs[n], fault) for n, fault in failed.items() if fault.passed_on_retry or runs[n].inputs in passed_on]
        if seen:
            yield test, seen, len(passed)


def _shows_a_pass(run: CheckRun, roll: frozenset[str] | None, names: frozenset[str]) -> bool:
    if roll is None or not names:
        return run.passed and run.is_whole
    return not roll.isdisjoint(names) and (run.passed or run.lists_every_fault)


class _Listed:
    """A report and a log spell one test's name in two ways, of which one may lack the file or package."""

    def __init__(self, names: frozenset[str]) -> None:
        self._by_last_word: dict[tuple[str, ...], list[tuple[tuple[str, ...], str]]] = defaultdict(list)
        for name in names:
            words = words_of(name)
            self._by_last_word[words[-1:]].append((words, name))

    def names_of(self, test: str) -> frozenset[str]:
        wanted = words_of(test)
        near = self._by_last_word.get(wanted[-1:], [])
        exact = frozenset(name for words, name in near if words == wanted)
        return exact or frozenset(name for words, name in near if words[-len(wanted) :] == wanted[-len(words) :])


def _finding(key: str, subject: str, seen: Sequence[_Seen], passes: int, days: int) -> SweepFinding:
    rate = Rate(len(seen), len(seen) + passes)
    low, high = rate.interval
    hints = [fault.hint for _, fault in seen if fault.hint]
    hint = mode(hints) if hints else None
    retried = sum(fault.passed_on_retry for _, fault in seen)
    summary = f"Failed in {rate.failed} of {rate.runs} runs ({rate.value:.0%}; 95% interval {low:.0%} to {high:.0%})"
    summary += f", {retried} of them hidden by a retry." if retried else ", and passed on equal inputs."
    summary += f" Likely kind: {hint}." if hint else " Its errors do not show the kind."
    evidence = [f"{run.check} at {run.commit[:7]}: {fault.error} ({run.source})" for run, fault in seen[-_EXAMPLES:]]
    minutes = costs.weekly(sum(_cost(run, fault) for run, fault in seen), days)
    share = Share(rate.failed, rate.runs, rate.interval)
    return SweepFinding(Concern.FLAKY, key, subject, summary, minutes, tuple(evidence), share, hint)


def _cost(run: CheckRun, fault: Fault) -> float:
    """The tests that failed together share the red run."""
    if fault.passed_on_retry or run.passed:
        return costs.RETRY
    return (run.seconds / 60 + costs.RED_RUN) / sum(not each.passed_on_retry for each in run.faults)
