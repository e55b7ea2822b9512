"""What a release stored opens, whole, in this one. A file in `released/` is never edited."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ci_resolver.ledger import tasks
from ci_resolver.ledger.database import open_database
from ci_resolver.ledger.flakes import flakes_of
from ci_resolver.ledger.incidents import incidents_of
from ci_resolver.ledger.store import Ledger
from ci_resolver.ledger.sweeping import latest_sweeps
from ci_resolver.render.resolution_document import resolution_document


@pytest.fixture
def first_format(tmp_path):
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as connection:
        connection.executescript((Path(__file__).parent / "released" / "0001.sql").read_text())
    return Ledger(open_database(tmp_path))


def test_the_first_format(first_format):
    ledger, engine = first_format, first_format.engine
    resolutions = [ledger.load(each.id) for each in ledger.history(None, 100)[::-1]]
    documents = [resolution_document(each) for each in resolutions]
    assert [(each["verdict"], [it["owner"] for it in each["failures"]]) for each in documents] == [
        ("CHANGED", ["code"]),
        ("BLOCKED", []),
        ("CODE CHANGE NEEDED", ["code"]),
        ("BLOCKED", ["flake"]),
        (None, []),
    ]
    assert b"wrong total" in ledger.log(resolutions[0].evidence[0].id)
    stored = (ledger.open_attention(None), incidents_of(engine, None), flakes_of(engine, None), latest_sweeps(engine))
    assert [len(each) for each in stored] == [2, 2, 1, 1]
    assert [(task.kind, len(task.notes.waits)) for task in tasks.unsettled(engine)] == [("pull", 2)]
