"""The service's deliveries and tasks."""

import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Row, case, false, literal, or_, select

from ci_resolver.domain.tasks import Delivery, Hint, Notes, Task, TaskKind
from ci_resolver.ledger.codec import decode, encode, utc
from ci_resolver.ledger.database import inserting_into, reading, transaction
from ci_resolver.ledger.tables import deliveries, tasks


def receive(engine: Engine, received: Sequence[Delivery]) -> set[str]:
    """Stores deliveries together with what they ask for. Returns the ids of those that are new."""
    now = datetime.now(UTC)
    rows = {each.id: {"repository": each.repository, "event": each.event, "received": now} for each in received}
    with transaction(engine) as connection:
        inserting = inserting_into(connection, deliveries).on_conflict_do_nothing().returning(deliveries.c.id)
        new = set(connection.scalars(inserting, [{"id": name, **rows[name]} for name in sorted(rows)]))
        _ask(connection, [(each.repository, hint) for each in received if each.id in new for hint in each.hints])
        return new


def ask(engine: Engine, repository: str, hints: Iterable[Hint]) -> None:
    with transaction(engine) as connection:
        _ask(connection, [(repository, hint) for hint in hints])


def _ask(connection: Connection, asked: Iterable[tuple[str, Hint]]) -> None:
    fresh = {"due": datetime.now(UTC), "notes": encode(Notes())}
    rows: dict[str, dict[str, Any]] = {}
    for repository, hint in asked:
        new = {"repository": repository, "kind": hint.kind, "name": hint.name, "moves": 0, "afresh": False, **fresh}
        row = rows.setdefault(hint.task_id(repository), new)
        row |= {"moves": row["moves"] + hint.moved, "afresh": row["afresh"] or hint.afresh}
    inserting = inserting_into(connection, tasks)
    again = {
        "due": _no_later_than(inserting.excluded.due),
        "moves": tasks.c.moves + inserting.excluded.moves,
        "afresh": tasks.c.afresh | inserting.excluded.afresh,
    }
    # Always in one order, so that two transactions cannot wait for each other's rows.
    if ordered := [{"id": name, **rows[name]} for name in sorted(rows)]:
        connection.execute(inserting.on_conflict_do_update(index_elements=["id"], set_=again), ordered)


def in_hand_or_due(engine: Engine) -> list[Task]:
    return _tasks(engine, or_(tasks.c.turn.is_not(None), tasks.c.due <= datetime.now(UTC)))


def unsettled(engine: Engine) -> list[Task]:
    """Those that are in hand, wait, or were left with a problem."""
    has_problem = ~tasks.c.notes.contains('"problem":""')
    return _tasks(engine, or_(tasks.c.turn.is_not(None), tasks.c.due.is_not(None), has_problem))


def tasks_of(engine: Engine, repository: str, kind: TaskKind) -> list[Task]:
    return _tasks(engine, (tasks.c.repository == repository) & (tasks.c.kind == kind))


def task_in(engine: Engine, turn: str) -> Task | None:
    return next(iter(_tasks(engine, tasks.c.turn == turn)), None)


def claim(engine: Engine, task: Task, worker: str) -> str | None:
    """The id of its new turn; None if another worker was first."""
    turn, is_free = f"{task.id}-{secrets.token_hex(4)}", tasks.c.turn.is_(None) & tasks.c.due.is_not(None)
    claiming = tasks.update().where(tasks.c.id == task.id, is_free).values(turn=turn, worker=worker, due=None)
    with transaction(engine) as connection:
        return turn if connection.execute(claiming).rowcount else None


def amend(engine: Engine, turn: str, **values: Notes | str | bool) -> None:
    row = {name: encode(value) if isinstance(value, Notes) else value for name, value in values.items()}
    with transaction(engine) as connection:
        connection.execute(tasks.update().filter_by(turn=turn).values(row))


def release(engine: Engine, turn: str, notes: Notes | None, again: datetime | None) -> None:
    """Without notes the task is forgotten, unless it was asked for in the meantime."""
    row = {"turn": None, "worker": None, "notes": encode(notes or Notes())}
    is_over = false() if notes or again else tasks.c.due.is_(None)
    with transaction(engine) as connection:
        connection.execute(tasks.delete().filter_by(turn=turn).where(is_over))
        due = _no_later_than(literal(again, tasks.c.due.type)) if again else tasks.c.due
        connection.execute(tasks.update().filter_by(turn=turn).values({**row, "due": due}))


def _no_later_than(moment: ColumnElement[datetime]) -> ColumnElement[datetime]:
    return case((tasks.c.due < moment, tasks.c.due), else_=moment)


def _tasks(engine: Engine, condition: ColumnElement[bool]) -> list[Task]:
    with reading(engine) as connection:
        return [_task(row) for row in connection.execute(select(tasks).where(condition).order_by(tasks.c.due))]


def _task(row: Row[Any]) -> Task:
    kind, due, notes = TaskKind(row.kind), row.due and utc(row.due), decode(Notes, row.notes)
    return Task(row.id, row.repository, kind, row.name, due, row.turn, row.worker, row.moves, row.afresh, notes)
