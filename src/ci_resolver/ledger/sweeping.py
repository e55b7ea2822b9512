"""What a sweep reads of the ledger, and each repository's latest sweep."""

from datetime import datetime

from sqlalchemy import Engine, select

from ci_resolver.domain.sweep import Sweep
from ci_resolver.ledger.codec import column, decode, encode
from ci_resolver.ledger.database import reading, transaction, upsert
from ci_resolver.ledger.tables import resolutions, sweeps


def resolutions_since(engine: Engine, repository: str, since: datetime, limit: int) -> list[str]:
    """Their ids, the newest first."""
    query = select(resolutions.c.id).filter_by(repository=column(repository)).where(resolutions.c.started >= since)
    with reading(engine) as connection:
        return list(connection.scalars(query.order_by(resolutions.c.started.desc()).limit(limit)))


def save_sweep(engine: Engine, sweep: Sweep) -> None:
    row = {"at": sweep.until, "body": encode(sweep)}
    with transaction(engine) as connection:
        upsert(connection, sweeps, {"repository": column(sweep.repository), **row}, row)


def latest_sweeps(engine: Engine) -> list[Sweep]:
    """One for each repository, the newest first."""
    with reading(engine) as connection:
        return [decode(Sweep, body) for body in connection.scalars(select(sweeps.c.body).order_by(sweeps.c.at.desc()))]
