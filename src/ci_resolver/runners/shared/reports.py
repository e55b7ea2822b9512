"""A report, whatever its format. Its text is as the tool wrote it: `failures` cleans what gets shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from ci_resolver.domain.diagnosis import Counts, FailureClass, Frame, LogLine

MAX_DEPTH = 200
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"

# Each row has the number of the report's line that holds it. Escaped line feeds put many rows on one line.
Rows = Sequence[LogLine]


class Unreadable(Exception):
    """Its text is the cause, worded to follow "Cannot read the report: "."""


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    PASSED_ON_RETRY = "passed-on-retry"
    OTHER = "other"


@dataclass(kw_only=True, slots=True)  # not frozen, which would treble the cost of making a million
class Case:
    name: str
    status: Status
    line: int  # where the report has it
    suites: tuple[str, ...] = ()  # outermost first
    classname: str = ""
    location: Frame | None = None
    message: Rows = ()
    details: Rows = ()
    results: int = 1  # how many results the runner counts it as


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A failure that is no one test's: a finding, a build error, a run that broke off."""

    rule: str
    text: Rows  # never empty
    failure_class: FailureClass = FailureClass.TEST
    subject: str | None = None  # the package, file or fixture whose tests it kept from running
    location: Frame | None = None
    tool: str | None = None
    code: str | None = None


@dataclass(frozen=True)
class Report:
    cases: Sequence[Case] = ()
    problems: Sequence[Problem] = ()
    is_doubtful: bool = False  # it hints at a failure that it does not list
    is_analysis: bool = False  # it holds findings, not tests

    @property
    def counts(self) -> Counts | None:
        """From the cases, since a report's own totals can disagree with them."""
        if self.is_analysis:
            return None
        statuses = [case.status for case in self.cases for _ in range(case.results)]
        return Counts(len(statuses), statuses.count(Status.FAILED), statuses.count(Status.SKIPPED))

    @property
    def passed(self) -> bool:
        if self.problems or self.is_doubtful or any_failed(self.cases):
            return False
        return self.is_analysis or any(case.status is not Status.OTHER for case in self.cases)


def any_failed(cases: Sequence[Case]) -> bool:
    return any(case.status is Status.FAILED for case in cases)


def rows(text: str, line: int) -> list[LogLine]:
    """Of text that stands on one line of the report."""
    return [LogLine(line, row) for row in text.removesuffix("\n").split("\n")] if text.strip() else []


def whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) < 10 else None


def place(path: str | None, line: int | None = None) -> Frame | None:
    return Frame(path, line or None) if path else None
