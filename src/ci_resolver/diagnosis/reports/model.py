"""A test report, whatever its format."""

from dataclasses import dataclass
from enum import StrEnum

from ci_resolver.domain.diagnosis import Counts


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    PASSED_ON_RETRY = "passed-on-retry"


@dataclass(frozen=True)
class Case:
    suites: tuple[str, ...]  # outermost first
    classname: str
    name: str
    status: Status
    file: str | None = None
    message: str = ""
    details: str = ""
    line: int = 1  # where in the report the failure is


@dataclass(frozen=True)
class Report:
    name: str
    cases: tuple[Case, ...]

    @property
    def counts(self) -> Counts:
        """From the cases, since a report's own totals can disagree with them."""
        statuses = [case.status for case in self.cases]
        return Counts(len(statuses), statuses.count(Status.FAILED), statuses.count(Status.SKIPPED))
