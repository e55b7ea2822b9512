"""A look back over the default branch's CI: what was read, and what it shows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from ci_resolver.domain.diagnosis import FlakeHint
from ci_resolver.domain.incidents import TrackedFailure
from ci_resolver.domain.resolution import Issue

LABEL = "sweep"


@dataclass(frozen=True)
class Fault:
    test: str | None  # None: the check failed in something other than a test
    error: str
    hint: FlakeHint | None = None
    passed_on_retry: bool = False


@dataclass(frozen=True)
class CheckRun:
    check: str
    commit: str
    inputs: str
    at: datetime
    passed: bool
    seconds: float = 0.0
    limit: float | None = None
    steps: Mapping[str, float] = field(default_factory=dict)
    step_limits: Mapping[str, float] = field(default_factory=dict)
    faults: tuple[Fault, ...] = ()
    roll: Collection[str] | None = None  # the tests that ran; None where nothing lists them
    lists_every_fault: bool = False
    is_whole: bool = True  # not a selection of its tests, nor reworded
    source: str = ""  # its URL, or its evidence's id


@dataclass(frozen=True)
class KnownIssue:
    id: str
    keys: tuple[str, ...] = ()  # none for one that is not ours
    text: str = ""  # of one that a person wrote
    url: str = ""
    is_open: bool = True
    swept_at: datetime | None = None  # when a sweep last filed or reopened it
    flakes: tuple[TrackedFailure, ...] = ()  # that it is about
    sightings: int = 0  # in the days that were read


@dataclass(frozen=True)
class Coverage:
    source: str
    files: Mapping[str, Mapping[int, bool]]  # by the report's path, whether each line ran


@dataclass(frozen=True)
class Sources:
    paths: Collection[str] = ()
    changes: Mapping[str, int] = field(default_factory=dict)  # commits in the last HISTORY_DAYS
    texts: Mapping[str, str] | None = None  # of all code and tests; None if there is too much to read


@dataclass(frozen=True)
class Gathered:
    repository: str
    branch: str
    until: datetime
    days: int
    runs: tuple[CheckRun, ...] = ()
    failed_on_changes: Collection[str] = ()
    issues: tuple[KnownIssue, ...] = ()
    coverage: tuple[Coverage, ...] = ()
    sources: Sources = field(default_factory=Sources)
    unread: tuple[str, ...] = ()


class Concern(StrEnum):
    FLAKY = "flaky"
    SLOWING = "slowing"
    NEAR_LIMIT = "near-limit"
    NEVER_FAILS = "never-fails"
    LOW_COVERAGE = "low-coverage"
    UNTESTED = "untested"


@dataclass(frozen=True)
class Share:
    part: int
    whole: int
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class SweepFinding:
    concern: Concern
    key: str
    subject: str  # other people's text, as is the evidence
    summary: str  # our own words alone
    minutes: float  # an estimate of the time lost in a week
    evidence: tuple[str, ...] = ()
    share: Share | None = None  # runs that failed, or lines that ran
    hint: FlakeHint | None = None
    seconds: tuple[float, ...] = ()  # by commit, the oldest first
    limit: float | None = None
    issue: KnownIssue | None = None


@dataclass(frozen=True)
class Sweep:
    repository: str
    branch: str
    until: datetime
    days: int
    runs: int
    failed_runs: int
    test_results: int
    findings: tuple[SweepFinding, ...]  # the costliest first
    unread: tuple[str, ...]
    issue: Issue | None  # without an id, it is only what would be filed
    why_no_issue: str = ""
