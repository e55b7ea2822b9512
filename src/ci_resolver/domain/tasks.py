"""What the service has been asked to look at."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from ci_resolver.domain.digests import digest


class TaskKind(StrEnum):
    PULL = "pull"  # named by its number
    TRIAGE = "triage"  # of the default branch; named by a commit, where a run on an older one has failed
    COMMIT = "commit"  # CI has news of it: find out whose it is
    RECONCILE = "reconcile"
    SWEEP = "sweep"


@dataclass(frozen=True)
class Hint:
    """A reason to look. What is true is always read from the forge."""

    kind: TaskKind
    name: str = ""
    moved: bool = False  # the work in hand may be out of date
    afresh: bool = False  # look, even if the commits and their CI are as they were

    def task_id(self, repository: str) -> str:
        return digest(repository, self.kind, self.name, length=16)


@dataclass(frozen=True)
class Notes:
    """What one turn leaves for the next."""

    resolution: str = ""
    seen: str = ""  # a digest of what that resolution was begun on
    awaits: str = ""
    awaits_since: datetime | None = None
    failures: int = 0  # in a row
    problem: str = ""


@dataclass(frozen=True)
class Task:
    """One for each thing, however often it is asked for. So a Change has one resolution at a time."""

    id: str
    repository: str
    kind: TaskKind
    name: str
    due: datetime | None  # None: nothing has asked for it since its last turn began
    turn: str | None  # the workflow that has it
    worker: str | None
    moves: int
    afresh: bool
    notes: Notes
