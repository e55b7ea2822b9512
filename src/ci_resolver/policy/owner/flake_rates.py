"""How often a flaky test fails, and how sure that is."""

from dataclasses import dataclass
from math import ceil, log, sqrt

_Z = 1.96
_BY_LUCK = 0.05
_FEWEST_PASSES, _MOST_PASSES = 10, 300


@dataclass(frozen=True)
class Rate:
    failed: int
    runs: int

    @property
    def value(self) -> float:
        return self.failed / self.runs if self.runs else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        if not self.runs:
            return 0.0, 1.0
        middle = (self.failed + _Z**2 / 2) / (self.runs + _Z**2)
        half = _Z * sqrt(self.failed * (1 - self.value) + _Z**2 / 4) / (self.runs + _Z**2)
        return max(0.0, middle - half), min(1.0, middle + half)

    @property
    def passes_to_clear(self) -> int:
        """A run of passes too long for luck, even if it fails as seldom as the interval allows."""
        seldom = self.interval[0]
        wanted = ceil(log(_BY_LUCK) / log(1 - seldom)) if 0 < seldom < 1 else _MOST_PASSES
        return max(_FEWEST_PASSES, min(_MOST_PASSES, wanted))
