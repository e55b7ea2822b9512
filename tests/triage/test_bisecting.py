"""Bisection against simulated checks, over many seeds."""

import random

from ci_resolver.policy.evidence.results import Seen
from ci_resolver.triage.bisecting import bounds_of, next_probe

COUNT = 51  # the last green commit, and the 50 since


def search(outcome):
    results = {COUNT - 1: [outcome(COUNT - 1), outcome(COUNT - 1)]}
    while (position := next_probe(COUNT, results)) is not None:
        results.setdefault(position, []).append(outcome(position))
    return bounds_of(COUNT, results), results


def test_every_culprit_among_50_is_found_in_at_most_8_probes():
    for culprit in range(1, COUNT):
        at, results = search(lambda n, culprit=culprit: Seen.FAILED if n >= culprit else Seen.PASSED)
        assert (at.good, at.bad, at.is_sure, len(results) <= 8) == (culprit - 1, culprit, True, True)


def test_a_flake_that_looks_the_same_misleads_under_one_search_in_a_hundred():
    wrong = 0
    for dice in map(random.Random, range(2000)):
        culprit = dice.randrange(1, COUNT)
        at, results = search(lambda n, c=culprit, d=dice: Seen.FAILED if n >= c or d.random() < 0.2 else Seen.PASSED)
        assert sum(map(len, results.values())) <= 20
        wrong += (at.good, at.bad) != (culprit - 1, culprit)
    print(f"wrong for {wrong} of 2000 seeds")
    assert wrong <= 20


def test_commits_that_cannot_be_judged_are_stepped_over():
    at, _ = search(lambda n: Seen.NOT_REACHED if n < 30 else Seen.FAILED if n >= 40 else Seen.PASSED)
    assert (at.good, at.bad) == (39, 40)
