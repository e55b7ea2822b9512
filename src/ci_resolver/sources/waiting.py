"""Waiting for CI. A command sleeps; the service leaves, and comes back."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

_FIRST_POLL, _LONGEST_POLL = 0.5, 15.0


class NotYetError(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


@dataclass(frozen=True)
class Waiter:
    since: dict[str, datetime] = field(default_factory=dict)  # when each wait began
    leaves: bool = False

    def waited(self, what: str) -> float:
        """Starts the clock, the first time."""
        now = datetime.now(UTC)
        return (now - self.since.setdefault(what, now)).total_seconds()

    def next_look(self, what: str) -> float:
        """The service is woken by webhooks, and so looks less often."""
        return min(_LONGEST_POLL, _FIRST_POLL + self.waited(what) / 5) * (4 if self.leaves else 1)

    def pause(self, seconds: float) -> None:
        if self.leaves:
            raise NotYetError(seconds)
        time.sleep(seconds)
