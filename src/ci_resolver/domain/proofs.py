"""What the cross-check found: the base's checks, run on the Change's product."""

from dataclasses import dataclass
from enum import StrEnum

CROSS_CHECK_JOB = "ci-resolver-cross-check"  # runs it in CI, and is no check of the project's


class Meaning(StrEnum):
    """Of an old test that fails on the new product."""

    HIDDEN = "hidden"  # and no test says so
    CHANGED = "changed"  # a new or edited test pins the new behaviour
    REMOVED = "removed"  # what it tested is gone


@dataclass(frozen=True)
class Breakage:
    meaning: Meaning
    check: str
    test: str | None  # None: a lint finding, or a file that does not load
    error: str
    path: str = ""
    line: int = 1
    signature: str = ""
    expected: str | None = None
    successor: str | None = None  # where it has another name

    @property
    def subject(self) -> str:
        return self.test or self.path or self.check


@dataclass(frozen=True)
class CrossCheck:
    checks: tuple[str, ...] = ()  # those that it ran
    tests: int = 0
    breakages: tuple[Breakage, ...] = ()
    limits: tuple[str, ...] = ()  # what it could not run, and why

    @property
    def clears_all(self) -> bool:
        """The old checks all pass on the new product, so the edits to them hide nothing today."""
        return bool(self.checks) and not self.breakages and not self.limits
