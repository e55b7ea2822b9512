"""Turns as DBOS workflows.

A pending workflow is replayed by whichever release finds it, so these never change: the version, the names, and the
workflow's shape. All state is in the ledger, and only a turn's id and a boolean pass through DBOS.
"""

import sqlite3
from collections.abc import Collection
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import ClassVar, Protocol

from dbos import DBOS, SetWorkflowID
from sqlalchemy import Engine

_VERSION = "1"
_MOST_RECOVERIES = 5  # a turn that kills every worker ends, and its task backs off
_AT_A_TIME = 500


class Stepper(Protocol):
    name: str

    def step(self, name: str) -> bool: ...

    def close(self, name: str) -> None: ...


class _This:
    worker: ClassVar[Stepper]  # DBOS is one to a process


@DBOS.step(name="step")
def _step(turn: str) -> bool:
    return _This.worker.step(turn)


@DBOS.workflow(name="turn", max_recovery_attempts=_MOST_RECOVERIES)
def _turn(turn: str) -> None:
    try:
        while _step(turn):
            pass
    finally:
        _This.worker.close(turn)


def launch(worker: Stepper, ledger: Engine, home: Path) -> None:
    _This.worker, url = worker, ledger.url
    if url.get_backend_name() == "sqlite":
        url = url.set(database=str(home / "workflows.db"))  # so that it never waits for the ledger's lock
        with closing(sqlite3.connect(home / "workflows.db")) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
    DBOS(
        config={
            "name": "ci-resolver",
            "system_database_url": url.render_as_string(hide_password=False),
            "application_version": _VERSION,
            "executor_id": worker.name,
            "sys_db_pool_size": 8,
            "log_level": "WARNING",
        }
    )
    DBOS.launch()


def start(turn: str) -> None:
    with SetWorkflowID(turn):
        DBOS.start_workflow(_turn, turn)


def keep_going(turn: str, live: Collection[str]) -> bool:
    """Moves a dead worker's workflows to the live ones. False if this one never began, or has ended."""
    found = DBOS.get_workflow_status(turn)
    if found and found.status == "PENDING" and found.executor_id and found.executor_id not in live:
        DBOS.recover_workflows([found.executor_id])
    return found is not None and found.status in ("PENDING", "ENQUEUED")


def forget_ended(before: datetime) -> None:
    ended = ["SUCCESS", "ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
    while old := DBOS.list_workflows(status=ended, end_time=before.isoformat(), limit=_AT_A_TIME, load_output=False):
        DBOS.delete_workflows([each.workflow_id for each in old])
