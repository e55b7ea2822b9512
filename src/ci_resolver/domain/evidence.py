"""Asking for a run of a check, and what came of it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

from ci_resolver.domain.diagnosis import Diagnosis, Outcome


class Side(StrEnum):
    HEAD = "head"
    BASE = "base"
    REVERTED = "reverted"  # the head with some hunks taken back
    FIX = "fix"


class Purpose(StrEnum):
    REQUIRED = "required"
    EXPERIMENT = "experiment"


@dataclass(frozen=True)
class Run:
    """A request to observe a check."""

    check: str
    side: Side
    commit: str
    purpose: Purpose = Purpose.EXPERIMENT
    thorough: bool = False  # reworded so that no failure hides another
    reverted: tuple[int, ...] = ()  # positions in the Change's hunks
    timeout: float | None = None  # in place of the check's own limit
    reason: str = field(default="", compare=False)


@dataclass(frozen=True)
class StepOutput:
    index: int  # position in the check's steps; a thorough run may have several outputs for one
    command: str
    exit_code: int | None  # None: stopped at the time limit
    log: bytes
    listing: bytes | None = None  # a report that we asked the runner for, to learn which tests ran


@dataclass(frozen=True)
class Observation:
    """A run as a forge hands it over, not yet diagnosed or redacted."""

    commit: str
    inputs: str
    steps: tuple[StepOutput, ...]
    seconds: float
    reports: tuple[tuple[str, bytes | None], ...] = ()  # None: asked for, and not written
    root: str | None = None  # the folder that it ran in
    files: Collection[str] = ()  # those of its commit, to tell the repository's frames from a library's
    unsandboxed: bool = False


@dataclass(frozen=True)
class Pending:
    """The run has not ended. Ask again later."""

    retry_after: float


@dataclass(frozen=True)
class Unavailable:
    """The forge cannot provide this run."""

    reason: str


@dataclass(frozen=True)
class StepResult:
    index: int
    command: str
    diagnosis: Diagnosis
    timed_out: bool = False
    roll: tuple[str, ...] | None = None  # the tests that ran; None where nothing lists them

    @property
    def passed(self) -> bool:
        return self.diagnosis.outcome is Outcome.PASSED


@dataclass(frozen=True)
class Evidence:
    id: str
    run: Run
    commit: str
    outcome: Outcome  # unknown: the run could not be had, for the reason in `problem`
    inputs: str = ""  # a digest of the tree, the check's definition and the toolchain
    steps: tuple[StepResult, ...] = ()
    seconds: float = 0.0
    problem: str | None = None
    unsandboxed: bool = False
    reused: bool = False  # from an earlier resolution of this Change

    @property
    def timed_out(self) -> bool:
        return any(step.timed_out for step in self.steps)
