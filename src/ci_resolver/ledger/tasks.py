"""The service's deliveries and tasks."""

import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Row, case, false, literal, or_, select

from ci_resolver.domain.tasks import Hint, Notes, Task, TaskKind
from ci_resolver.ledger.codec import decode, encode, utc
from ci_resolver.ledger.database import insert_if_new, reading, transaction, upsert
from ci_resolver.ledger.tables import deliveries, tasks


def receive(engine: Engine, delivery: str, repository: str, event: str, hints: Iterable[Hint]) -> bool:
    """Stores a delivery together with what it asks for. False if it was stored before."""
    row = {"id": delivery, "repository": repository, "event": event, "received": datetime.now(UTC)}
    with transaction(engine) as connection:
        is_new = insert_if_new(connection, deliveries, row)
        _ask(connection, repository, hints if is_new else ())
        return is_new


def ask(engine: Engine, repository: str, hints: Iterable[Hint]) -> None:
    with transaction(engine) as connection:
        _ask(connection, repository, hints)


def _ask(connection: Connection, repository: str, hints: Iterable[Hint]) -> None:
    now = datetime.now(UTC)
    # Always in one order, so that two requests cannot wait for each other's rows.
    for hint in sorted(hints, key=lambda each: each.task_id(repository)):
        new = {"id": hint.task_id(repository), "repository": repository, "kind": hint.kind, "name": hint.name}
        again = {"due": _no_later_than(now), "moves": tasks.c.moves + int(hint.moved)}
        upsert(
            connection,
            tasks,
            {**new, "due": now, "moves": 0, "afresh": hint.afresh, "notes": encode(Notes())},
            {**again, "afresh": True} if hint.afresh else again,
        )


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
        due = _no_later_than(again) if again else tasks.c.due
        connection.execute(tasks.update().filter_by(turn=turn).values({**row, "due": due}))


def _no_later_than(moment: datetime) -> ColumnElement[datetime]:
    return case((tasks.c.due < moment, tasks.c.due), else_=literal(moment, tasks.c.due.type))


def _tasks(engine: Engine, condition: ColumnElement[bool]) -> list[Task]:
    with reading(engine) as connection:
        return [_task(row) for row in connection.execute(select(tasks).where(condition).order_by(tasks.c.due))]


def _task(row: Row[Any]) -> Task:
    kind, due, notes = TaskKind(row.kind), row.due and utc(row.due), decode(Notes, row.notes)
    return Task(row.id, row.repository, kind, row.name, due, row.turn, row.worker, row.moves, row.afresh, notes)
