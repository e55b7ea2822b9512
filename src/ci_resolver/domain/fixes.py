"""Ways to change something, and the record of each try."""

from dataclasses import dataclass
from enum import StrEnum

from ci_resolver.domain.recipes import RecipeOrder


class AttemptKind(StrEnum):
    RECIPE = "recipe"


class AttemptOutcome(StrEnum):
    PROPOSED = "proposed"  # made a change that is not judged yet
    VERIFIED = "verified"
    REJECTED = "rejected"  # its change was thrown away
    FAILED = "failed"  # it made no change


@dataclass(frozen=True)
class Attempt:
    kind: AttemptKind
    name: str
    outcome: AttemptOutcome
    detail: str = ""


@dataclass(frozen=True)
class Proposal:
    """What carrying out some orders on the head gave."""

    orders: tuple[RecipeOrder, ...]
    attempts: tuple[Attempt, ...]
    commit: str | None = None  # None: nothing was changed
    paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class Fix:
    commit: str
    verified_as: str  # the proposal's commit, which has the same tree
    branch: str
    paths: tuple[str, ...]
    applied: bool = False
    refusal: str | None = None  # why it was not applied, though that was asked for
    edited_since: bool = False  # applied to a working tree that is no longer the one that was verified
