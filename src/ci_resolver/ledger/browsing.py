"""Lists and counts over all resolutions. Each query has an index, so none reads their bodies."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Row, func, select

from ci_resolver.domain.fixes import Attempt
from ci_resolver.domain.resolution import Conclusion, ResolutionSummary, State, Verdict
from ci_resolver.ledger.codec import column, decode, utc
from ci_resolver.ledger.database import reading
from ci_resolver.ledger.tables import deliveries, incidents, resolutions, tasks, workers

_LIGHT = ("id", "state", "started", "repository", "change", "head", "verdict", "satisfied")


@dataclass(frozen=True)
class Census:
    states: dict[str, int]
    verdicts: dict[str, int]
    incidents: dict[str, int]
    deliveries: int


@dataclass(frozen=True)
class Workload:
    tasks: dict[str, int]
    workers: int


def summaries(engine: Engine, most: int, *, before: str | None = None, **equal: str | None) -> list[ResolutionSummary]:
    """The newest first, going on after the one whose id is `before`. `equal` names columns; None allows any value."""
    it = resolutions.c
    query = select(*(it[name] for name in _LIGHT)).order_by(it.started.desc(), it.id.desc()).limit(most)
    query = query.where(*(it[name] == column(value) for name, value in equal.items() if value is not None))
    if before is not None:
        last = resolutions.alias()
        then = select(last.c.started).filter_by(id=column(before)).scalar_subquery()
        query = query.where(it.started <= then, (it.started < then) | (it.id < column(before)))
    with reading(engine) as connection:
        return [_summary(row) for row in connection.execute(query)]


def repositories_seen(engine: Engine) -> list[str]:
    """Hops from one name to the next in the index, where DISTINCT would read all of it."""
    names = select(func.min(resolutions.c.repository).label("name")).cte(recursive=True)
    following = select(func.min(resolutions.c.repository)).where(resolutions.c.repository > names.c.name)
    names = names.union_all(select(following.scalar_subquery()).where(names.c.name.is_not(None)))
    with reading(engine) as connection:
        return list(filter(None, connection.scalars(select(names.c.name))))


def attempts_by_resolution(engine: Engine, names: Collection[str]) -> dict[str, list[Attempt]]:
    """Those that were really made."""
    query = select(resolutions.c.id, resolutions.c.conclusion).where(
        resolutions.c.id.in_(names), resolutions.c.attempted
    )
    with reading(engine) as connection:
        rows = connection.execute(query)
        return {name: [each for each in decode(Conclusion, body).attempts if not each.reused] for name, body in rows}


def census(engine: Engine) -> Census:
    with reading(engine) as connection:
        return Census(
            states={state: _count(connection, resolutions.c.state == state) for state in State},
            verdicts={verdict: _count(connection, resolutions.c.verdict == verdict) for verdict in Verdict},
            incidents={
                "open": _count(connection, incidents.c.is_open),
                "closed": _count(connection, ~incidents.c.is_open),
            },
            deliveries=connection.execute(select(func.count()).select_from(deliveries)).scalar_one(),
        )


def workload(engine: Engine) -> Workload:
    is_due = tasks.c.turn.is_(None) & (tasks.c.due <= datetime.now(UTC))
    with reading(engine) as connection:
        return Workload(
            tasks={"waiting": _count(connection, is_due), "in_hand": _count(connection, tasks.c.turn.is_not(None))},
            workers=connection.execute(select(func.count()).select_from(workers)).scalar_one(),
        )


def _count(connection: Connection, which: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).where(which)).scalar_one()


def _summary(row: Row[Any]) -> ResolutionSummary:
    verdict = Verdict(row.verdict) if row.verdict else None
    return ResolutionSummary(
        row.id, State(row.state), utc(row.started), row.repository, row.change, row.head, verdict, row.satisfied
    )
