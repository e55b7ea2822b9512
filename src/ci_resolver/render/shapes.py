"""The shapes of the JSON documents. Their published schemas are made from these."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from ci_resolver.domain.agents import Role
from ci_resolver.domain.checks import StepKind
from ci_resolver.domain.diagnosis import FailureClass, Outcome
from ci_resolver.domain.evidence import Purpose, Side
from ci_resolver.domain.findings import FindingKind, Level
from ci_resolver.domain.fixes import AttemptKind, AttemptOutcome
from ci_resolver.domain.health import Health
from ci_resolver.domain.policy import Owner, Remedy, Trigger
from ci_resolver.domain.resolution import Asks, GateCode, State, Verdict
from ci_resolver.policy.table import Level as RowLevel
from ci_resolver.render.timeline import Kind as EventKind

# "class" is a keyword, so it cannot be declared in a class body.
Classified = TypedDict("Classified", {"class": FailureClass})
MaybeClassified = TypedDict("MaybeClassified", {"class": FailureClass | None})


class Document(TypedDict):
    schema: Literal[1]


class Line(TypedDict):
    line: int
    text: str


class FirstError(Line):
    path: str | None
    path_line: int | None


class Counts(TypedDict):
    tests: int
    failed: int
    skipped: int


class FurtherError(FirstError, Classified):
    rule: str
    signature: str | None
    tests: list[str]


class Diagnosis(MaybeClassified):
    source: str
    job: str | None
    same_as: int | None  # the position of an earlier diagnosis with this signature
    outcome: Outcome
    retryable: bool
    rule: str | None
    signature: str | None
    advice: str | None
    reproduce: str | None
    first_error: FirstError | None
    excerpt: list[Line]
    further: list[FurtherError]
    tests: list[str]
    counts: Counts | None


class ExplainDocument(Document):
    diagnoses: list[Diagnosis]


class Finding(TypedDict):
    level: Level
    kind: FindingKind
    path: str
    line: int
    message: str
    before: str
    after: str
    test: str | None
    fingerprint: str


class GuardDocument(Document):
    findings: list[Finding]


class Answer(TypedDict):
    item: str
    approved: bool
    reason: str
    by: str
    at: str
    expires: str | None
    authenticated: bool


class JudgedFinding(Finding):
    id: str
    needs_approval: bool
    answer: Answer | None


class Reason(TypedDict):
    code: GateCode
    message: str


class Gate(TypedDict):
    satisfied: bool
    reasons: list[Reason]


class Defect(TypedDict):
    check: str
    path: str | None
    line: int | None
    cause: str
    expected: str
    reproduce: str
    remedy: str


class Failure(Classified):
    id: str
    check: str
    owner: Owner
    reason: str
    advice: str
    rule: str
    signature: str | None
    tests: list[str]
    first_error: FirstError
    evidence: list[str]
    defect: Defect | None
    blocking: bool
    fixed: bool
    waiver: Answer | None
    halted: bool
    recovered: bool


class Evidence(TypedDict):
    id: str
    check: str
    commit: str
    side: Side
    purpose: Purpose
    reason: str
    outcome: Outcome
    problem: str | None
    seconds: float
    sandboxed: bool
    reused: bool
    why: str
    url: str | None


class Spend(TypedDict):
    turns: int
    tokens: int
    dollars: float | None


class Attempt(TypedDict):
    id: str
    kind: AttemptKind
    name: str
    version: str | None
    outcome: AttemptOutcome
    detail: str
    diff: str
    spend: Spend | None
    reused: bool


class Choice(TypedDict):
    legal: list[Remedy]
    default: Remedy
    action: Remedy
    override: bool
    justification: str


class AdjudicationDocument(Document, Choice):
    pass


class AgentEdit(TypedDict):
    id: str
    author: str
    paths: list[str]
    reviewed: bool
    answer: Answer | None


class Event(TypedDict):
    at: str
    kind: EventKind
    id: str
    text: str


class Fix(TypedDict):
    branch: str
    commit: str
    paths: list[str]
    verified: bool
    applied: bool
    patch: str | None


class AttentionItem(TypedDict):
    id: str
    change: str
    blocker: str
    recommendation: str
    consequence: str
    asks: Asks
    trigger: Trigger
    owner: str | None


class Issue(TypedDict):
    id: str
    title: str
    body: str
    labels: list[str]
    created: bool
    url: str | None


class Write(TypedDict):
    kind: Literal["comment", "status", "issue", "issue-comment", "issue-state", "label"]
    target: str
    body: str
    done: bool


class Change(TypedDict):
    repository: str
    name: str
    head: str
    base: str
    base_ref: str
    uncommitted: bool
    url: str | None


class Step(TypedDict):
    run: str
    kind: StepKind
    directory: str


class Check(TypedDict):
    name: str
    origin: str
    optional: bool
    steps: list[Step]


class UncheckedJob(TypedDict):
    name: str
    origin: str
    reason: str


class Plan(TypedDict):
    checks: list[Check]
    unchecked: list[UncheckedJob]
    notes: list[str]


class ResolutionDocument(Document, Plan):
    id: str
    state: State
    started: str
    change: Change
    verdict: Verdict | None
    gate: Gate
    failures: list[Failure]
    proof: str | None
    findings: list[JudgedFinding]
    evidence: list[Evidence]
    attempts: list[Attempt]
    adjudications: list[Choice]
    agent_edits: list[AgentEdit]
    spend: Spend
    timeline: list[Event]
    fix: Fix | None
    attention: list[AttentionItem]
    issues: list[Issue]
    writes: list[Write]
    culprit: str | None
    closed: list[str]


class ResolutionSummary(TypedDict):
    id: str
    state: State
    started: str
    repository: str
    change: str
    head: str
    verdict: Verdict | None
    satisfied: bool


class HistoryDocument(Document):
    resolutions: list[ResolutionSummary]


class AnswerDocument(Document, Answer):
    resolutions: list[ResolutionSummary]  # those that waited for it, as they now stand


class AttentionDocument(Document):
    attention: list[AttentionItem]


class LogDocument(Document):
    log: str


class InitDocument(Document, Plan):
    path: str
    files: list[str]
    steps: list[str]


class Probe(TypedDict):
    name: str
    status: Health
    detail: str
    advice: str


class DoctorDocument(Document):
    ok: bool
    probes: list[Probe]


class Error(TypedDict):
    code: str
    message: str


class ErrorDocument(Document):
    error: Error


class PolicyRow(MaybeClassified):
    owner: Owner | None
    level: RowLevel
    actions: list[Remedy]
    budget: int


class Opinion(TypedDict):
    name: str
    text: str
    roles: list[Role]
    enabled: bool
    own: bool


class PolicyDocument(Document):
    source: str
    rows: list[PolicyRow]
    fix_attempts: int
    rounds: int
    minutes: float
    rerun: bool
    reviewer: Literal["person", "agent"]
    opinions: list[Opinion]


class Recipe(TypedDict):
    id: str
    version: int
    digest: str
    summary: str
    origin: str
    trigger: str
    scope: str
    command: str
    verification: str


class Candidate(Recipe):
    verified: bool
    approved: bool


class RecipesDocument(Document):
    recipes: list[Recipe]
    candidates: list[Candidate]


class PromotionDocument(Document):
    recipe: Recipe
    path: str


class BriefedFailure(Failure):
    excerpt: list[Line]
    fails_on_base: bool | None  # None: it was not observed there


class BriefedCheck(TypedDict):
    name: str
    command: str
    annotations: list[str]
    log_end: str


class Brief(Document):
    role: Role
    limits: list[str]
    intent: str
    diff: str
    failures: list[BriefedFailure]
    checks: list[BriefedCheck]
    earlier_attempts: list[Attempt]
    test_first: NotRequired[bool]  # for the builder, after retry@tdd
    edit: NotRequired[str]  # for the reviewer
    findings: NotRequired[str]  # this and the next two are for the adjudicator
    legal: NotRequired[list[Remedy]]
    default: NotRequired[Remedy]
