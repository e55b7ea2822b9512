"""One pass of the loop over a Change: the facts that it gathers and the conclusion that it ends with."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from ci_resolver.domain.approvals import Answer
from ci_resolver.domain.change import Change
from ci_resolver.domain.checks import Plan, UncheckedJob
from ci_resolver.domain.diagnosis import FailureClass, Symptom
from ci_resolver.domain.evidence import Evidence
from ci_resolver.domain.findings import Finding
from ci_resolver.domain.fixes import Attempt, Fix, Proposal


class Owner(StrEnum):
    CODE = "code"
    TEST = "test"
    CHANGE = "change"
    BASE = "base"
    FLAKE = "flake"
    ENVIRONMENT = "environment"
    UNKNOWN = "unknown"


class Verdict(StrEnum):
    """In order of precedence."""

    CODE_CHANGE_NEEDED = "CODE CHANGE NEEDED"
    BLOCKED = "BLOCKED"
    TEST_CHANGED = "TEST CHANGED"
    CHANGED = "CHANGED"
    NO_CHANGE_NEEDED = "NO CHANGE NEEDED"


class State(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    SUPERSEDED = "superseded"


class GateCode(StrEnum):
    NO_CHECKS = "no-checks"
    CHECK_FAILED = "check-failed"
    PRE_EXISTING = "pre-existing"
    FLAKE = "flake"
    ENVIRONMENT = "environment"
    UNKNOWN_OWNER = "unknown-owner"
    UNAPPROVED = "unapproved"
    REJECTED = "rejected"
    UNPROVEN = "unproven"
    STALE_DEPENDENCIES = "stale-dependencies"
    FIX_NOT_APPLIED = "fix-not-applied"
    UNFINISHED = "unfinished"


@dataclass(frozen=True)
class GateReason:
    code: GateCode
    message: str


@dataclass(frozen=True)
class Gate:
    reasons: tuple[GateReason, ...]
    proof: str | None = None  # how far the runs show that no test was lost

    @property
    def satisfied(self) -> bool:
        return not self.reasons


@dataclass(frozen=True)
class Defect:
    path: str | None
    line: int | None
    cause: str
    expected: str
    reproduce: str
    remedy: str
    diff: tuple[str, ...] = ()  # the blamed lines, each opening with "-" or "+"


@dataclass(frozen=True)
class Failure:
    id: str
    check: str
    failure_class: FailureClass
    owner: Owner
    symptom: Symptom
    reason: str  # why this owner, from the evidence
    evidence: tuple[str, ...]
    command: str
    advice: str = ""
    defect: Defect | None = None
    blocking: bool = True
    fixed: bool = False
    waiver: Answer | None = None


@dataclass(frozen=True)
class Issue:
    key: str  # the same trouble has the same key, and so one issue
    title: str
    body: str
    labels: tuple[str, ...]
    id: str = ""
    created: bool = False


@dataclass(frozen=True)
class JudgedFinding:
    finding: Finding
    item: str  # the id under which it is approved
    needs_approval: bool
    answer: Answer | None = None

    @property
    def blocks(self) -> bool:
        return self.needs_approval and not (self.answer and self.answer.approved)


class Asks(StrEnum):
    APPROVAL = "approval"
    WAIVER = "waiver"
    ACTION = "action"  # only new evidence settles it


@dataclass(frozen=True)
class AttentionItem:
    id: str  # the same blocker of one Change has the same id
    blocker: str
    recommendation: str
    consequence: str
    asks: Asks = Asks.ACTION


@dataclass(frozen=True)
class Conclusion:
    verdict: Verdict
    gate: Gate
    failures: tuple[Failure, ...] = ()
    findings: tuple[JudgedFinding, ...] = ()
    unchecked: tuple[UncheckedJob, ...] = ()  # checks that turned out to need a tool that is not here
    attempts: tuple[Attempt, ...] = ()
    issues: tuple[Issue, ...] = ()
    attention: tuple[AttentionItem, ...] = ()


@dataclass(frozen=True)
class Resolution:
    id: str
    state: State
    started: datetime
    change: Change
    plan: Plan
    evidence: tuple[Evidence, ...] = ()
    proposals: tuple[Proposal, ...] = ()
    fix: Fix | None = None
    conclusion: Conclusion | None = None


@dataclass(frozen=True)
class ResolutionSummary:
    id: str
    state: State
    started: datetime
    repository: str
    change: str
    head: str
    verdict: Verdict | None
    satisfied: bool
