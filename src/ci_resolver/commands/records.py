"""Reading the past: resolutions, their logs, and what waits for a person."""

from pathlib import Path

from ci_resolver.domain.errors import InputError
from ci_resolver.domain.resolution import AttentionItem, Resolution, ResolutionSummary
from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.ledger.store import Ledger
from ci_resolver.workspace.checkout import Checkout


def show(folder: Path, resolution_id: str | None) -> Resolution:
    ledger = _ledger()
    if resolution_id is not None:
        return ledger.load(ledger.find(resolution_id))
    latest = ledger.history(_repository(folder), limit=1)
    if not latest:
        raise InputError("no-history", "nothing has been resolved here yet; run `ci-resolver resolve`")
    return ledger.load(latest[0].id)


def stored_log(evidence_id: str) -> bytes:
    return _ledger().log(evidence_id)


def history(folder: Path, *, everywhere: bool, limit: int) -> list[ResolutionSummary]:
    return _ledger().history(None if everywhere else _repository(folder), limit)


def open_attention(folder: Path) -> list[tuple[str, AttentionItem]]:
    return _ledger().open_attention(_repository(folder))


def _ledger() -> Ledger:
    return Ledger(open_database(state_home()))


def _repository(folder: Path) -> str | None:
    """Outside a repository, the records of all of them are meant."""
    try:
        return str(Checkout.containing(folder).root)
    except InputError:
        return None
