import sqlite3

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from ci_resolver.domain.errors import OutsideError
from ci_resolver.ledger.database import REVISION, open_database
from ci_resolver.ledger.tables import metadata


def test_the_migrations_build_exactly_the_tables_that_the_code_uses(tmp_path, any_database):
    with open_database(tmp_path).connect() as connection:
        context = MigrationContext.configure(connection)
        assert (compare_metadata(context, metadata), context.get_current_revision()) == ([], REVISION)


def test_a_ledger_from_a_newer_release_is_left_alone(tmp_path):
    with sqlite3.connect(tmp_path / "ledger.db") as connection:
        connection.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    with pytest.raises(OutsideError, match="newer"):
        open_database(tmp_path)


def test_a_damaged_ledger_is_a_clear_error(tmp_path):
    (tmp_path / "ledger.db").write_bytes(b"not a database" * 100)
    with pytest.raises(OutsideError, match="not a database"):
        open_database(tmp_path)
