"""Ways to change something, and the record of each try."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True)
class Recipe:
    id: str
    version: int
    summary: str
    rules: tuple[str, ...]  # the diagnosis rules that trigger it
    commands: tuple[tuple[str, ...], ...]  # ways to start the same tool; the first that exists is used
    arguments: tuple[str, ...]  # "{codes}" stands for the findings' codes; the files follow
    checked_by: str  # the words by which to know a check's command as this tool's
    options: tuple[str, ...] = ()  # taken over from that command; one that ends in "=" has a value
    follows: tuple[str, ...] = ()  # it also tidies up after these recipes, where a check asks for it


@dataclass(frozen=True)
class RecipeOrder:
    recipe: str
    paths: tuple[str, ...]  # all that it may change
    codes: tuple[str, ...] = ()
    directory: str = "."
    check_command: str = ""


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
