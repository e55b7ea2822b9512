"""People's answers, and the rest of what a Change's past means for its gate and its budgets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from ci_resolver.domain.diagnosis import Symptom
from ci_resolver.domain.evidence import Evidence
from ci_resolver.domain.fixes import Entry
from ci_resolver.domain.stored import stored_as


@stored_as("Answer")
@dataclass(frozen=True)
class Answer:
    item: str  # an attention item's id, which is made from what it asks about
    approved: bool
    reason: str
    by: str
    at: datetime
    expires: datetime | None = None
    authenticated: bool = False  # a forge vouched for `by`
    by_author: bool = False  # of the Change itself

    @property
    def withdraws(self) -> bool:
        """It takes the place of the answer before it, and ends at once."""
        return self.expires == self.at

    @property
    def verb(self) -> str:
        if self.withdraws:
            return "Withdrawn"
        return "Rejected" if not self.approved else "Self-approved" if self.by_author else "Approved"


@dataclass(frozen=True)
class RedRun:
    """A required run that failed at an earlier head of the Change."""

    evidence: Evidence
    edits: tuple[str, ...] = ()  # of the files that have changed since, those that could have affected it
    log: bytes = b""  # redacted; only where the ledger does not have it

    @property
    def symptoms(self) -> list[Symptom]:
        return [symptom for step in self.evidence.steps for symptom in step.diagnosis.symptoms]


@dataclass(frozen=True)
class History:
    """All but `answers` leave out the resolution at hand."""

    answers: Mapping[str, Answer] = field(default_factory=dict)  # the latest for each item, unless it has expired
    red_tests: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by check
    red_runs: tuple[RedRun, ...] = ()
    red_paths: frozenset[str] = frozenset()  # the files in their traces
    blockers: frozenset[str] = frozenset()  # ids of the failures that the last resolution ended with
    entries: tuple[Entry, ...] = ()
    latest: Mapping[str, Evidence] = field(default_factory=dict)  # each check's last required run at a head
    passed: Mapping[str, datetime] = field(default_factory=dict)  # when each check last passed at a head
    reruns: Mapping[str, int] = field(default_factory=dict)  # by check, on this head
    flakes: Mapping[str, frozenset[str]] = field(default_factory=dict)  # the repository's last week: where each showed
    known_flakes: frozenset[tuple[str, str]] = frozenset()  # from the base and other Changes: key and signature
    attempts_pushed: tuple[str, ...] = ()  # for each of our commits on the Change, the digests of its checks
    review: Answer | None = None  # an approval of the head as a whole, where policy counts one
    open_issues: frozenset[str] = frozenset()  # their keys
    files_issues: bool = False  # an issue that is missing will be opened before the gate is shown
