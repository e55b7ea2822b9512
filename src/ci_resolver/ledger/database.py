"""Opening the ledger's database, migrated to this version's schema."""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import platformdirs
from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

from ci_resolver.domain.errors import InputError, OutsideError

REVISION = "0001"
_BUSY_SECONDS = 30


def state_home() -> Path:
    named = os.environ.get("CI_RESOLVER_HOME")
    home = Path(named).expanduser().resolve() if named else platformdirs.user_state_path("ci-resolver")
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    return home


def open_database(home: Path) -> Engine:
    try:
        named = os.environ.get("CI_RESOLVER_DATABASE_URL")
        engine = create_engine(make_url(named) if named else URL.create("sqlite", database=str(home / "ledger.db")))
    except (ArgumentError, ValueError, ImportError) as error:
        raise InputError("bad-database", f"CI_RESOLVER_DATABASE_URL cannot be used: {error}") from error
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _prepare_sqlite)
        # Taking the write lock at once lets a transaction wait for it; upgrading a read lock would fail instead.
        event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    with FileLock(home / "migration.lock"), transaction(engine) as connection:
        if _revision(connection) != REVISION:
            _migrate(connection)
    return engine


@contextmanager
def transaction(engine: Engine) -> Iterator[Connection]:
    try:
        with engine.begin() as connection:
            yield connection
    except IntegrityError:
        raise
    except DBAPIError as error:
        raise OutsideError("ledger", f"the ledger at {engine.url.database} cannot be used: {error.orig}") from error


def insert_if_new(connection: Connection, table: Table, row: Mapping[str, object]) -> bool:
    """Safe against another process that inserts the same key at the same moment."""
    insert = import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert
    return bool(connection.execute(insert(table).values(row).on_conflict_do_nothing()).rowcount)


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # we say when a transaction begins
    for pragma in (f"busy_timeout = {_BUSY_SECONDS * 1000}", "journal_mode = WAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


def _migrate(connection: Connection) -> None:
    # Imported here: Alembic takes longer to load than the rest of a start-up.
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise OutsideError("ledger-newer", "a newer ci-resolver wrote this ledger; upgrade to read it") from error
