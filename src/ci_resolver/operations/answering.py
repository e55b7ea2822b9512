"""Approving or rejecting an attention item, on this machine's word alone."""

import getpass
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from ci_resolver.domain.approvals import Answer
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.fixes import Reevaluation
from ci_resolver.domain.resolution import Asks, Resolution
from ci_resolver.forges.local.forge import with_local_answers
from ci_resolver.ledger.answers import asked_by, find_item, record_answer
from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.ledger.past import past_of
from ci_resolver.ledger.store import Ledger, new_id
from ci_resolver.policy.approvals import WAIVER_DAYS
from ci_resolver.policy.next_action import conclusion_of
from ci_resolver.policy.work import Work
from ci_resolver.redaction import printable, redact
from ci_resolver.workspace.git import Git


def answer(
    folder: Path, item_id: str, *, approved: bool, reason: str, days: int | None = None
) -> tuple[Answer, list[Resolution]]:
    """The answer, and the resolutions that waited for it, as they now stand."""
    repository, item = find_item(open_database(state_home()), item_id)
    if approved and item.asks is Asks.ACTION:
        raise InputError("not-approvable", f"no approval can stand in for this. {item.recommendation}")
    days = days or (WAIVER_DAYS if approved and item.asks in (Asks.WAIVER, Asks.QUARANTINE) else None)
    return record(folder, repository, item.id, approved=approved, reason=reason, days=days)


def record(
    folder: Path, repository: str, item: str, *, approved: bool, reason: str, days: int | None
) -> tuple[Answer, list[Resolution]]:
    if not reason.strip():
        raise InputError("usage", "--reason must say why")
    if "://" in repository:
        command = f"/ci-resolver {'approve' if approved else 'reject'} {item} REASON"
        raise InputError("not-local", f"a local answer never counts on a forge; comment there: {command}")
    home, now = state_home(), datetime.now(UTC)
    by = Git(folder).maybe("config", "user.email") or getpass.getuser()
    given = Answer(
        item, approved, redact(printable(reason)), printable(by), now, now + timedelta(days) if days else None
    )
    with FileLock(home / "locks" / "answers.lock"):
        ledger = Ledger(open_database(home))
        record_answer(ledger.engine, repository, given)
        return given, [_reevaluate(ledger, ledger.load(name), given) for name in asked_by(ledger.engine, item)]


def _reevaluate(ledger: Ledger, resolution: Resolution, given: Answer) -> Resolution:
    """From the evidence that it has. Nothing is run, and no budget applies."""
    before = resolution.conclusion
    assert before is not None
    after = conclusion_of(
        Work(resolution, with_local_answers(past_of(ledger.engine, resolution), ledger, resolution.change))
    )
    summary = (
        f"{given.by} {'approved' if given.approved else 'rejected'} {given.item} ({given.reason}): "
        f"the gate is {'satisfied' if after.gate.satisfied else 'blocked'}"
        + f", and {before.verdict} becomes {after.verdict}"
        * (after.verdict is not before.verdict)
    )
    again = Reevaluation(summary, id=new_id(), at=given.at)
    ledger.finish(resolution, replace(after, issues=before.issues, closed=before.closed), again)
    return ledger.load(resolution.id)
