"""The service's workers, and what they agree on."""

from datetime import datetime

from sqlalchemy import Engine, select

from ci_resolver.ledger.codec import utc
from ci_resolver.ledger.database import insert_if_new, reading, transaction, upsert
from ci_resolver.ledger.tables import schedules, workers


def beat(engine: Engine, worker: str) -> None:
    with transaction(engine) as connection:
        upsert(connection, workers, {"id": worker, "beats": 0}, {"beats": workers.c.beats + 1})


def beats(engine: Engine) -> dict[str, int]:
    """Counts, so that no two clocks are compared."""
    with reading(engine) as connection:
        return {row.id: row.beats for row in connection.execute(select(workers))}


def bury(engine: Engine, worker: str) -> None:
    with transaction(engine) as connection:
        connection.execute(workers.delete().filter_by(id=worker))


def last_time(engine: Engine, name: str, at_first: datetime) -> datetime:
    """When a scheduled thing was last done."""
    with transaction(engine) as connection:
        insert_if_new(connection, schedules, {"name": name, "last": at_first})
        return utc(connection.execute(select(schedules.c.last).filter_by(name=name)).scalar_one())


def note_time(engine: Engine, name: str, now: datetime) -> None:
    with transaction(engine) as connection:
        upsert(connection, schedules, {"name": name, "last": now}, {"last": now})
