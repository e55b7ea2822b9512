"""Resolving the branch of a local checkout."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ci_resolver.agents.opinions import opinions_of
from ci_resolver.domain.digests import digest
from ci_resolver.domain.errors import OutsideError
from ci_resolver.domain.fixes import Proposal
from ci_resolver.domain.resolution import Resolution
from ci_resolver.forges.local.forge import open_local_forge
from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.ledger.store import Ledger
from ci_resolver.operations.crew import Crew
from ci_resolver.operations.loop import Loop
from ci_resolver.policy.work import of_kind
from ci_resolver.recipes.catalogue import RECIPES
from ci_resolver.workspace.checkout import Checkout

_LOCK_SECONDS = 3600


def resolve(
    folder: Path,
    *,
    base: str | None = None,
    config: Path | None = None,
    intent: str | None = None,
    apply: bool = False,
    fresh: bool = False,
    notes: Sequence[str] = (),
    progress: Callable[[str], None] = lambda _: None,
) -> Resolution:
    checkout = Checkout.containing(folder)
    home = state_home()
    with lock_on(home, str(checkout.root), checkout.branch, progress):
        ledger = Ledger(open_database(home))
        with open_local_forge(
            checkout,
            ledger,
            home,
            base_ref=base,
            config=config,
            intent=intent,
            recipes=RECIPES,
            apply=apply,
            notes=notes,
        ) as forge:
            opinions_of(forge.settings.opinions)  # a slip in them shows now, and not when an agent is first needed
            crew = Crew(checkout.git, lambda: forge.workshop, forge.settings, ledger.log)
            return Loop(ledger, forge, crew, apply, progress, reuse=not fresh).run()


def patch_for(folder: Path, resolution: Resolution) -> bytes:
    """Its verified fix, if recipes alone made it. An agent's edit has to be seen being made."""
    fix = resolution.fix
    if fix is None or any(each.by_agent and each.commit for each in of_kind(Proposal, resolution.entries)):
        return b""
    return Checkout.containing(folder).git.raw("diff-tree", "-r", "-p", "--binary", resolution.change.head, fix.commit)


@contextmanager
def lock_on(home: Path, repository: str, change: str | None, progress: Callable[[str], None]) -> Iterator[bool]:
    """Gives whether it had to wait."""
    had_to_wait = False
    lock = FileLock(home / "locks" / f"{digest(repository, change)}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        had_to_wait = True
        progress("Waiting for another ci-resolver to finish with this branch")
        try:
            lock.acquire(timeout=_LOCK_SECONDS)
        except Timeout as error:
            raise OutsideError("locked", "another ci-resolver has held this branch for an hour") from error
    try:
        yield had_to_wait
    finally:
        lock.release()
