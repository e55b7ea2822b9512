"""Running the cross-check alone, as a job in CI does for the gate."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from ci_resolver.domain.change import Change
from ci_resolver.domain.evidence import Run
from ci_resolver.domain.proofs import CrossCheck
from ci_resolver.domain.resolution import Conclusion, Gate, Verdict
from ci_resolver.ledger.database import in_memory, state_home
from ci_resolver.ledger.store import Ledger
from ci_resolver.loop.loop import Loop
from ci_resolver.policy.gate.cross_check import cross_check
from ci_resolver.policy.next_action import Action
from ci_resolver.policy.work import Work
from ci_resolver.sources.local.source import open_local_source
from ci_resolver.workspace.checkout import Checkout


def cross_check_alone(
    folder: Path, base: str | None, config: Path | None, progress: Callable[[str], None]
) -> tuple[Change, CrossCheck]:
    """It is no resolution, so the user's ledger does not hear of it."""
    ledger = Ledger(in_memory())
    with open_local_source(Checkout.containing(folder), ledger, state_home(), base_ref=base, config=config) as source:
        result = Loop(ledger, source, decide=_next_action, progress=progress).run()
    assert result.conclusion is not None
    return result.change, result.conclusion.cross_check


def _next_action(work: Work, _now: datetime) -> Action:
    found = cross_check(work)
    return [found] if isinstance(found, Run) else Conclusion(Verdict.NO_CHANGE_NEEDED, Gate(()), cross_check=found)
