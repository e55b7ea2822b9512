"""Which of people's answers to an item stands."""

from collections.abc import Iterable
from datetime import datetime

from ci_resolver.domain.approvals import Answer


def latest_of(answers: Iterable[Answer]) -> dict[str, Answer]:
    """The latest for each item, except that a Change's author never overrules someone else's rejection."""
    standing: dict[str, Answer] = {}
    for answer in sorted(answers, key=lambda each: each.at):
        before = standing.get(answer.item)
        is_anothers_rejection = before and not before.approved and not before.withdraws and before.by != answer.by
        if not (is_anothers_rejection and (answer.by_author or answer.withdraws)):
            standing[answer.item] = answer
    return standing


def in_force(answers: Iterable[Answer], now: datetime) -> dict[str, Answer]:
    standing = latest_of(answers)
    return {
        item: each
        for item, each in standing.items()
        if not each.withdraws and not (each.expires and each.expires <= now)
    }
