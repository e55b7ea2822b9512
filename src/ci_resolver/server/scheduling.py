"""Which of the service's tasks goes next, and when one needs another turn."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime

from ci_resolver.domain.resolution import Resolution
from ci_resolver.domain.tasks import Task

_LONGEST_BACKOFF = 900.0
_LATELY, _REST = 30.0, 5.0  # seconds
_LOOKS_IN_VAIN = 5


def next_task(tasks: Sequence[Task], slots: int, worker: str, served: Mapping[str, int]) -> Task | None:
    """`tasks` are in hand or due, the oldest first. `served` tells which repositories this worker served last.

    The repository with the least in hand goes first, and none takes a worker's last slot for a second task.
    """
    in_hand = Counter(task.repository for task in tasks if task.turn)
    here = Counter(task.repository for task in tasks if task.turn and task.worker == worker)
    free = slots - here.total()
    waiting = [task for task in tasks if not task.turn and free > bool(here[task.repository])]
    return min(waiting, key=lambda task: (in_hand[task.repository], served.get(task.repository, 0)), default=None)


def resting(in_vain: Sequence[tuple[float, str]], now: float) -> set[str]:
    """Deliveries can come in floods. A task whose turns keep finding no news gets one only now and then."""
    lately = Counter(task for at, task in in_vain if now - at < _LATELY)
    return {task for at, task in in_vain if now - at < _REST and lately[task] >= _LOOKS_IN_VAIN}


def still_stands(resolution: Resolution, now: datetime) -> bool:
    """With no news from the forge, only the end of a waiver or a quarantine can alter a gate."""
    end = resolution.conclusion
    expiries = (each.waiver.expires for each in end.failures if each.waiver) if end else ()
    return end is not None and all(moment > now for moment in expiries if moment)


def backoff(failures: int) -> float:
    return min(_LONGEST_BACKOFF, 2.0 ** min(failures, 10))
