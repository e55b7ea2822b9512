"""A worker: it takes the tasks that are due, and runs each turn as a workflow."""

import logging
import threading
import time
from collections import deque
from collections.abc import Generator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

from sqlalchemy import Engine

from ci_resolver.domain.errors import InputError, ResolverError, SupersededError
from ci_resolver.domain.tasks import Notes, Task
from ci_resolver.ledger import tasks
from ci_resolver.ledger.store import Ledger
from ci_resolver.redaction import sanitised
from ci_resolver.server import workflows
from ci_resolver.server.scheduling import backoff, next_task, resting
from ci_resolver.server.turns import ServiceScope, Turn
from ci_resolver.sources.waiting import NotYetError

_REMEMBERED_LOOKS = 1000

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, name: str, engine: Engine, scope: ServiceScope) -> None:
        self.name, self.engine, self.scope = name, engine, scope
        self.woken, self.stopping = threading.Event(), threading.Event()
        self.open_turns: dict[str, tuple[Turn, Generator[None]]] = {}
        self._in_vain: deque[tuple[float, str]] = deque(maxlen=_REMEMBERED_LOOKS)  # when a task's turn found no news
        self._served: dict[str, int] = {}
        self._clock = count(1)

    def take_what_is_due(self) -> None:
        tired, slots = resting(self._in_vain.copy(), time.monotonic()), self.scope.settings.server.concurrency
        known = [each for each in tasks.in_hand_or_due(self.engine) if each.turn or each.id not in tired]
        while not self.stopping.is_set() and (task := next_task(known, slots, self.name, self._served)):
            known.remove(task)
            if turn := tasks.claim(self.engine, task, self.name):
                known.append(replace(task, turn=turn, worker=self.name))
                self._served[task.repository] = next(self._clock)
                workflows.start(turn)

    def step(self, name: str) -> bool:
        """One step of a turn, which another worker may have begun. False once the turn is over."""
        task = tasks.task_in(self.engine, name)
        if task is None or (name in self.open_turns and task.worker != self.name):
            return False  # we were taken for dead
        turn, steps = self.open_turns.get(name) or self._open(name, task)
        try:
            if self.stopping.is_set() or task.moves != turn.task.moves:
                raise SupersededError
            next(steps)
            return True
        except StopIteration:
            if turn.notes == turn.task.notes:
                self._in_vain.append((time.monotonic(), task.id))
            self._end(name, Notes(turn.notes.resolution, turn.notes.seen), None)
        except NotYetError as wait:
            self._end(name, Notes(turn.notes.resolution, turn.notes.seen, turn.waiter.since), wait.seconds)
        except SupersededError:
            steps.close()
            self._end(name, replace(turn.notes, waits=turn.waiter.since), 0)
        except Exception as error:
            self.fail(replace(task, notes=replace(turn.notes, waits=turn.waiter.since)), error)
        return False

    def fail(self, task: Task, error: Exception) -> None:
        """Bad input stays bad until something changes. Anything else is tried again, later each time."""
        is_known = isinstance(error, ResolverError)
        problem = sanitised(str(error)) if is_known else f"a bug in ci-resolver ({type(error).__name__})"
        log.error(problem, exc_info=None if is_known else error, extra=_about(task))
        notes = replace(task.notes, failures=task.notes.failures + 1, problem=problem)
        self._end(task.turn or "", notes, None if isinstance(error, InputError) else backoff(notes.failures))

    def close(self, name: str) -> None:
        if opened := self.open_turns.get(name):
            opened[1].close()
            del self.open_turns[name]
        self.woken.set()

    def _open(self, name: str, task: Task) -> tuple[Turn, Generator[None]]:
        if task.worker != self.name:
            log.info("Taking over from a worker that has stopped", extra=_about(task))
            tasks.amend(self.engine, name, worker=self.name)
        turn = Turn(task, self.scope, Ledger(self.engine), lambda doing: log.info(doing, extra=_about(task)))
        self.open_turns[name] = turn, turn.steps()
        return self.open_turns[name]

    def _end(self, name: str, notes: Notes, again_in: float | None) -> None:
        again = None if again_in is None else datetime.now(UTC) + timedelta(seconds=again_in)
        tasks.release(self.engine, name, None if notes == Notes() else notes, again)


def _about(task: Task) -> dict[str, object]:
    return {"fields": {"repository": task.repository, "task": f"{task.kind} {task.name}".strip(), "turn": task.turn}}
