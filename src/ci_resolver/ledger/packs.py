"""The git objects of proposed fixes, which exist only on the machine that made them until one is pushed."""

from datetime import UTC, datetime

from sqlalchemy import Engine, select

from ci_resolver.ledger.database import reading, transaction, upsert
from ci_resolver.ledger.tables import packs


def save_pack(engine: Engine, repository: str, commit: str, objects: bytes) -> None:
    new = {"at": datetime.now(UTC), "objects": objects}
    with transaction(engine) as connection:
        upsert(connection, packs, {"repository": repository, "commit": commit, **new}, new)


def pack_of(engine: Engine, repository: str, commit: str) -> bytes | None:
    with reading(engine) as connection:
        objects: bytes | None = connection.scalar(
            select(packs.c.objects).filter_by(repository=repository, commit=commit)
        )
    return objects
