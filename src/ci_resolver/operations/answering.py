"""Approving or rejecting an attention item, on this machine's word alone."""

import getpass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ci_resolver.domain.approvals import Answer
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.resolution import Asks
from ci_resolver.ledger.answers import find_item, record_answer
from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.redaction import printable, redact
from ci_resolver.workspace.git import Git

WAIVER_DAYS = 14


def answer(folder: Path, item_id: str, *, approved: bool, reason: str, days: int | None = None) -> Answer:
    if not reason.strip():
        raise InputError("usage", "--reason must say why")
    engine = open_database(state_home())
    repository, item = find_item(engine, item_id)
    if approved and item.asks is Asks.ACTION:
        raise InputError("not-approvable", f"no approval can stand in for this. {item.recommendation}")
    now = datetime.now(UTC)
    days = days or (WAIVER_DAYS if approved and item.asks is Asks.WAIVER else None)
    by = Git(folder).maybe("config", "user.email") or getpass.getuser()
    given = Answer(
        item.id, approved, redact(printable(reason)), printable(by), now, now + timedelta(days) if days else None
    )
    record_answer(engine, repository, given)
    return given
