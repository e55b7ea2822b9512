"""The failure policy: what may be done about a failure of each class and owner, and what it leads to if it stays."""

from dataclasses import dataclass, replace
from enum import StrEnum

from ci_resolver.domain.diagnosis import FailureClass as Class
from ci_resolver.domain.policy import Narrowing, Owner, Policy, Remedy
from ci_resolver.domain.resolution import GateCode, Verdict

FOLLOWED_RUNS = 3
_ALWAYS_LEGAL = (Remedy.DECLINE, Remedy.HALT)
_FIXES = (Remedy.RECIPE, Remedy.QA, Remedy.BUILD)


class Level(StrEnum):
    TASK = "task"  # this Change can settle it
    SYSTEM = "system"  # it outlives the Change


@dataclass(frozen=True)
class Row:
    owner: Owner | None  # None: any
    failure_class: Class | None
    level: Level
    actions: tuple[Remedy, ...]  # the default first
    budget: int = 0


# The first row that matches decides.
_TABLE = (
    Row(None, Class.PERMISSION, Level.SYSTEM, (Remedy.HALT,)),
    Row(None, Class.MISSING_CAPABILITY, Level.SYSTEM, (Remedy.HALT,)),
    Row(None, Class.SECURITY, Level.SYSTEM, (Remedy.HALT,)),
    Row(None, Class.INFRASTRUCTURE, Level.SYSTEM, (Remedy.RERUN, Remedy.HALT)),
    Row(None, Class.STALE, Level.SYSTEM, (Remedy.RECONCILE,)),
    Row(Owner.CODE, Class.TEST, Level.TASK, (*_FIXES, Remedy.TDD, Remedy.DECLINE)),
    Row(Owner.CODE, Class.UNKNOWN, Level.TASK, (*_FIXES, Remedy.TDD, Remedy.RESOLVER, Remedy.DECLINE)),
    Row(Owner.CODE, None, Level.TASK, (*_FIXES, Remedy.DECLINE)),
    Row(Owner.CHANGE, None, Level.TASK, (*_FIXES, Remedy.DECLINE)),
    Row(Owner.TEST, None, Level.TASK, (Remedy.QA, Remedy.DECLINE)),
    Row(Owner.UNKNOWN, None, Level.TASK, (Remedy.RESOLVER, Remedy.DECLINE)),
    Row(Owner.ENVIRONMENT, Class.DEPENDENCY, Level.SYSTEM, (Remedy.RERUN, Remedy.RESOLVER, Remedy.DECLINE)),
    Row(Owner.ENVIRONMENT, None, Level.SYSTEM, (Remedy.RESOLVER, Remedy.DECLINE)),
    Row(Owner.BASE, None, Level.SYSTEM, (Remedy.DECLINE,)),
    Row(Owner.FLAKE, None, Level.SYSTEM, (Remedy.DECLINE,)),
)


def row_for(owner: Owner, failure_class: Class, policy: Policy) -> Row:
    row = next(row for row in _TABLE if _covers(row, owner, failure_class))
    actions = tuple(action for action in row.actions if action is not Remedy.RERUN or policy.rerun.enabled)
    budget = _budget(actions, policy)
    for cut in policy.narrowings:
        if _covers(cut, owner, failure_class):
            kept = actions if cut.actions is None else (*cut.actions, *_ALWAYS_LEGAL)
            actions = tuple(dict.fromkeys(action for action in kept if action in actions))
            budget = min(budget, _budget(actions, policy), budget if cut.budget is None else cut.budget)
    return replace(row, actions=actions, budget=budget)


def table_in_force(policy: Policy) -> list[Row]:
    """The rows as narrowed. A cut that covers only part of a row stands before it, as a row of its own."""
    rows: list[Row] = []
    for shipped in _TABLE:
        cells = {
            (owner, failure_class): row
            for owner in Owner
            for failure_class in Class
            if (row := row_for(owner, failure_class, policy)).owner is shipped.owner
            and row.failure_class is shipped.failure_class
        }
        commonest = max(cells.values(), key=list(cells.values()).count)
        exceptions = {cell: row for cell, row in cells.items() if row != commonest}
        rows += [*(replace(row, owner=cell[0], failure_class=cell[1]) for cell, row in exceptions.items()), commonest]
    return rows


def widenings(cut: Narrowing) -> list[Remedy]:
    """Actions that it lists, and that the table has in none of the rows that it matches."""
    cells = [(owner, kind) for owner in Owner for kind in Class if _covers(cut, owner, kind)]
    legal = {action for cell in cells for action in next(row for row in _TABLE if _covers(row, *cell)).actions}
    return [action for action in cut.actions or () if action not in (*legal, *_ALWAYS_LEGAL)]


def _covers(row: Row | Narrowing, owner: Owner, failure_class: Class) -> bool:
    return row.owner in (None, owner) and row.failure_class in (None, failure_class)


def _budget(actions: tuple[Remedy, ...], policy: Policy) -> int:
    if set(actions) & {*_FIXES, Remedy.TDD, Remedy.RESOLVER}:
        return policy.fix_attempts
    return policy.rerun.budget if Remedy.RERUN in actions else FOLLOWED_RUNS * (Remedy.RECONCILE in actions)


def outcome_for(owner: Owner) -> tuple[Verdict, GateCode]:
    """What a failure that is still open leads to."""
    match owner:
        case Owner.CODE | Owner.CHANGE:
            return Verdict.CODE_CHANGE_NEEDED, GateCode.CHECK_FAILED
        case Owner.TEST:
            return Verdict.BLOCKED, GateCode.CHECK_FAILED
        case Owner.BASE:
            return Verdict.NO_CHANGE_NEEDED, GateCode.PRE_EXISTING
        case Owner.FLAKE:
            return Verdict.BLOCKED, GateCode.FLAKE
        case Owner.ENVIRONMENT:
            return Verdict.BLOCKED, GateCode.ENVIRONMENT
        case Owner.UNKNOWN:
            return Verdict.BLOCKED, GateCode.UNKNOWN_OWNER
