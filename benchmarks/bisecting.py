"""How many runs bisection takes to find one culprit among 50 commits, and how often a flake misleads it.

Usage: python benchmarks/bisecting.py [SEEDS]

The check is simulated, and its flake looks just like the real failure.
"""

import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from ci_resolver.policy.evidence.results import Seen
from tests.triage.test_bisecting import COUNT, search


def trial(seed, flake_rate):
    """Whether the search was right, how many commits it tried, and how many runs it made."""
    dice = random.Random(seed)
    culprit = dice.randrange(1, COUNT)
    at, results = search(lambda n: Seen.FAILED if n >= culprit or dice.random() < flake_rate else Seen.PASSED)
    return (at.good, at.bad) == (culprit - 1, culprit), len(results), sum(map(len, results.values()))


def main(seeds=5000):
    for flake_rate in (0, 0.2):
        right, commits, runs = zip(*(trial(seed, flake_rate) for seed in range(int(seeds))), strict=True)
        print(
            f"flake {flake_rate:.0%}: right for {sum(right)} of {seeds} seeds;"
            f" at most {max(commits)} commits and {max(runs)} runs"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
