"""Act: carrying out an order from policy. There is one file for each kind of action."""

from typing import Protocol

from ci_resolver.domain.fixes import Entry
from ci_resolver.policy.fixes.attempting import Order
from ci_resolver.policy.work import Work


class Executor(Protocol):
    def carry_out(self, order: Order, work: Work) -> tuple[Entry, str]:
        """The entry to record, and the transcript to keep with it."""

    def has(self, commit: str) -> bool:
        """Whether a commit that was proposed earlier can still be had."""
