"""Noticing that a worker has died, and seeing that its turns go on."""

import logging
import time
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from ci_resolver.domain.errors import OutsideError
from ci_resolver.ledger import tasks, workers
from ci_resolver.server import workflows
from ci_resolver.server.worker import Worker

BEAT_SECONDS = 1.0
_MISSED_BEATS = 30

log = logging.getLogger(__name__)


def sign_of_life(home: Path, worker: str) -> FileLock:
    """Held for as long as it lives, so that its successor on this machine has no need to wait."""
    return FileLock(home / "workers" / f"{worker}.lock", thread_local=False)


@dataclass
class Watch:
    worker: Worker
    home: Path
    _heard: dict[str, tuple[int, int]] = field(default_factory=dict)  # its count, and ours when that last changed
    _last_look: float = 0.0

    def look(self) -> None:
        if time.monotonic() - self._last_look < BEAT_SECONDS:
            return
        self._last_look = time.monotonic()
        live, me = self._live(), self.worker
        for task in tasks.in_hand_or_due(me.engine):
            is_looked_after = task.turn in me.open_turns or (task.worker != me.name and task.worker in live)
            if not task.turn or is_looked_after or workflows.keep_going(task.turn, live):
                continue
            if current := tasks.task_in(me.engine, task.turn):
                me.fail(current, OutsideError("cut-off", "its last turn was cut off"))

    def _live(self) -> set[str]:
        """Time is told by our own beats, so nobody dies of an outage of the database."""
        engine, counts = self.worker.engine, workers.beats(self.worker.engine)
        ours = counts.pop(self.worker.name, 0)
        heard = {name: self._heard.get(name, (-1, ours)) for name in counts}
        self._heard = {name: last if last[0] == counts[name] else (counts[name], ours) for name, last in heard.items()}
        dead = {name for name, (_, then) in self._heard.items() if ours - then > _MISSED_BEATS or self._died_here(name)}
        for name in dead:
            log.warning("A worker has died", extra={"fields": {"worker": name}})
            workers.bury(engine, name)
        return {self.worker.name, *counts} - dead

    def _died_here(self, name: str) -> bool:
        lock = sign_of_life(self.home, name)
        if not Path(lock.lock_file).exists():
            return False
        try:
            with lock.acquire(blocking=False):
                Path(lock.lock_file).unlink(missing_ok=True)
        except Timeout:
            return False
        return True
