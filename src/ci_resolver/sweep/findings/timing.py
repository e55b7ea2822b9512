"""Checks and steps that are slowing, nearing their time limit, or never seen to fail."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from math import sqrt
from statistics import median, median_low

from ci_resolver.domain.digests import digest
from ci_resolver.domain.sweep import CheckRun, Concern, SweepFinding
from ci_resolver.sweep.findings import costs

FEWEST_FOR_A_TREND = 8
FEWEST_FOR_A_QUESTION = 30
_MOST_POINTS = 200
_Z = 2.58  # noise alone passes it once in 200 series
_LEAST_RISE, _LEAST_SECONDS = 0.25, 10.0
_NEAR = 0.8
_LATEST = 5


def slowing(check: str, runs: Sequence[CheckRun], days: int) -> list[SweepFinding]:
    """Its steps, where they account for it. A run that failed may have stopped early, so only passes count."""
    passes = [run for run in runs if run.passed and run.is_whole]
    steps = [
        finding
        for step in dict.fromkeys(name for run in passes for name in run.steps)
        for finding in _trend(f"{check}: {step}", [(run, run.steps[step]) for run in passes if step in run.steps], days)
    ]
    return steps or list(_trend(check, [(run, run.seconds) for run in passes if run.seconds], days))


def near_limit(check: str, runs: Sequence[CheckRun], days: int) -> Iterator[SweepFinding]:
    """The whole check, and each step that has a limit of its own."""
    yield from _near_limit(check, runs, days)
    for step, limit in runs[-1].step_limits.items():
        alone = [replace(run, seconds=run.steps.get(step, 0.0), limit=limit) for run in runs]
        yield from _near_limit(f"{check}: {step}", alone, days)


def _near_limit(check: str, runs: Sequence[CheckRun], days: int) -> Iterator[SweepFinding]:
    limit = runs[-1].limit
    if not limit:
        return
    timed = [run for run in runs if run.is_whole and run.seconds and (run.passed or run.seconds >= _NEAR * limit)]
    seconds = _by_commit((run, run.seconds) for run in timed)
    # One that only ever reached its limit hangs, which is a failure and not a matter of margin.
    if not any(run.passed for run in timed) or (usual := median_low(seconds[-_LATEST:])) < _NEAR * limit:
        return
    chance = min(0.5, max(0.05, (usual / limit - _NEAR) / (1 - _NEAR) / 2))
    yield SweepFinding(
        Concern.NEAR_LIMIT,
        digest(Concern.NEAR_LIMIT.value, check, length=32),
        check,
        f"Now takes {duration(usual)}, which is {usual / limit:.0%} of its limit of {duration(limit)}.",
        costs.weekly(len(timed) * chance * (limit / 60 + costs.RED_RUN), days),
        tuple(_told(run, run.seconds) for run in timed[-3:]),
        seconds=seconds,
        limit=limit,
    )


def never_fails(check: str, runs: Sequence[CheckRun], days: int) -> Iterator[SweepFinding]:
    commits = len({run.commit for run in runs})
    if commits >= FEWEST_FOR_A_QUESTION and all(run.passed for run in runs):
        yield SweepFinding(
            Concern.NEVER_FAILS,
            digest(Concern.NEVER_FAILS.value, check, length=32),
            check,
            f"Passed on all {commits} commits, and was not seen to fail on a Change. "
            "Would it fail if what it checks were broken?",
            costs.weekly(sum(run.seconds for run in runs) / 60 * costs.IDLE_SHARE, days),
            tuple(_told(run, run.seconds) for run in (runs[0], runs[-1])),
        )


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.1f} min"


def _trend(subject: str, timed: Sequence[tuple[CheckRun, float]], days: int) -> Iterator[SweepFinding]:
    seconds = _by_commit(timed)
    if len(seconds) < FEWEST_FOR_A_TREND:
        return
    third = max(3, len(seconds) // 3)
    before, after = median(seconds[:third]), median(seconds[-third:])
    if after - before >= max(_LEAST_SECONDS, _LEAST_RISE * before) and _mann_kendall(seconds) >= _Z:
        yield SweepFinding(
            Concern.SLOWING,
            digest(Concern.SLOWING.value, subject, length=32),
            subject,
            f"Its median rose from {duration(before)} to {duration(after)} over {len(seconds)} commits.",
            costs.weekly((after - before) / 60 * len(timed), days),
            (_told(*timed[0]), _told(*timed[-1])),
            seconds=seconds,
        )


def _mann_kendall(values: Sequence[float]) -> float:
    """It goes by order alone, so one wild run cannot make a trend. Ties are left in, which errs towards silence."""
    count = len(values)
    rises = sum((later > earlier) - (later < earlier) for earlier, later in combinations(values, 2))
    return (rises - 1) / sqrt(count * (count - 1) * (2 * count + 5) / 18)


def _by_commit(timed: Iterable[tuple[CheckRun, float]]) -> tuple[float, ...]:
    """Repeats of one commit are one point."""
    grouped: dict[str, list[float]] = defaultdict(list)
    for run, seconds in timed:
        grouped[run.commit].append(seconds)
    return tuple(map(median, grouped.values()))[-_MOST_POINTS:]


def _told(run: CheckRun, seconds: float) -> str:
    return f"{duration(seconds)} at {run.commit[:7]} ({run.source})"
