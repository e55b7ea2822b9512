"""Past failures: what we would have said of each, beside what happened next."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from ci_resolver.domain.diagnosis import Symptom
from ci_resolver.domain.findings import Finding
from ci_resolver.domain.policy import Owner
from ci_resolver.domain.resolution import Verdict


class Fate(StrEnum):
    PASSED_UNCHANGED = "passed-unchanged"
    FIXED = "fixed"
    STILL_FAILING = "still-failing"
    UNKNOWN = "unknown"


class FixedBy(StrEnum):
    CHANGE = "change"
    BASE = "base"
    OTHER_FILES = "other-files"  # on the default branch, where a fix has no Change to belong to
    UNCLEAR = "unclear"


class Standing(StrEnum):
    """In the order of the report."""

    WRONGLY_EXCUSED = "wrongly-excused"
    WRONGLY_BLAMED = "wrongly-blamed"
    UNKNOWN = "unknown"
    AGREED = "agreed"


@dataclass(frozen=True)
class Said:
    owner: Owner
    reason: str
    symptom: Symptom | None
    verdict: Verdict | None  # None: the loop could not be run


@dataclass(frozen=True)
class LaterOutcome:
    fate: Fate
    commit: str = ""  # where that was seen
    url: str = ""
    fixed_by: FixedBy | None = None
    weakened: tuple[Finding, ...] | None = None  # None: the guard had no fix to read


@dataclass(frozen=True)
class Replayed:
    change: str
    commit: str
    check: str
    at: datetime
    url: str
    said: Said
    later: LaterOutcome
    gaps: tuple[str, ...] = ()  # what could no longer be had


@dataclass(frozen=True)
class Replay:
    repository: str
    days: int
    runs: int  # or resolutions, for a local repository
    failures: tuple[Replayed, ...]
    notes: tuple[str, ...] = ()
