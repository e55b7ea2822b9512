"""Finding the commit that broke a check, where a good commit may fail too. A bad one never passes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ci_resolver.policy.evidence.results import Seen

MOST_RUNS = 20
_FLAKE_RATE = 0.2  # allowed for, though none has been seen
_DOUBT = 0.003
_AIM = 0.62  # a probe's odds of being bad. Of those simulated, this misleads least
_TRIES_AT_AN_UNCLEAR_COMMIT = 2

Results = Mapping[int, Sequence[Seen]]  # by position, the oldest commit first


@dataclass(frozen=True)
class Bounds:
    good: int  # the newest commit that passed, or -1
    bad: int  # the oldest after it that failed
    is_sure: bool  # repeats have ruled out that it failed there by chance


def bounds_of(count: int, results: Results) -> Bounds:
    good = max((n for n, seen in results.items() if Seen.PASSED in seen), default=-1)
    bad = min((n for n, seen in results.items() if n > good and Seen.FAILED in seen), default=count - 1)
    odds = _odds(count, results, good)
    return Bounds(good, bad, sum(odds[bad + 1 :]) <= _DOUBT)


def next_probe(count: int, results: Results, hints: Sequence[int] = ()) -> int | None:
    """`hints` are commits that broke other checks."""
    at = bounds_of(count, results)
    if at.good == count - 1 or sum(map(len, results.values())) >= MOST_RUNS:
        return None
    untried = [n for n in range(at.good + 1, at.bad) if len(results.get(n, ())) < _TRIES_AT_AN_UNCLEAR_COMMIT]
    if not untried:
        return None if at.is_sure else at.bad
    if hinted := [n for hint in hints for n in (hint - 1, hint) if n in untried]:
        return hinted[0]
    # Where a commit cannot be judged, those before it often cannot either.
    unclear = max((n for n in results if at.good < n < at.bad and n not in untried), default=-1)
    if newer := [n for n in untried if n > unclear >= 0]:
        return newer[(len(newer) - 1) // 2]
    return _most_telling(count, results, at, untried)


def _flakes_seen(results: Results, good: int) -> int:
    return sum(seen.count(Seen.FAILED) for n, seen in results.items() if n <= good)


def _odds(count: int, results: Results, good: int) -> list[float]:
    """For each commit, that it is the culprit. The last is that there is none, and every failure was chance."""
    flakes, runs = _flakes_seen(results, good), sum(len(seen) for n, seen in results.items() if n <= good)
    rate = max(_FLAKE_RATE, flakes / (runs + 3))
    failures_before = [0, *accumulate(results.get(n, ()).count(Seen.FAILED) if n > good else 0 for n in range(count))]
    weights = [rate**failures if n > good else 0.0 for n, failures in enumerate(failures_before)]
    return [weight / sum(weights) for weight in weights]


def _most_telling(count: int, results: Results, at: Bounds, untried: Sequence[int]) -> int:
    """Until a flake shows, at most one more commit is built than plain halving would build."""
    already_bad = list(accumulate(_odds(count, results, at.good)))
    choices = [*untried, *(n for n in range(at.bad, count) if n not in results or Seen.FAILED in results[n])]
    if not _flakes_seen(results, at.good):
        reach = 2 ** (count.bit_length() + 1 - len(results))
        fitting = [n for n in untried if max(n - at.good, at.bad - n) <= reach]
        choices = [n for n in choices if n in fitting or n in results] if fitting else choices
    return min(choices, key=lambda n: abs(already_bad[n] - _AIM))
