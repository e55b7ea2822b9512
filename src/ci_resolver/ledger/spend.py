"""What agents have cost, summed by day as they run. So a resolution that is superseded counts too."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import Connection, Engine, func, select

from ci_resolver.domain.fixes import Adjudication, Attempt, Entry, Proposal, Review
from ci_resolver.ledger.codec import column
from ci_resolver.ledger.database import reading, upsert
from ci_resolver.ledger.tables import spend


@dataclass(frozen=True)
class Cost:
    runs: int = 0
    unpriced: int = 0  # runs of a command, or of a model with no known price
    tokens: int = 0
    dollars: float = 0.0


def record_spend(connection: Connection, repository: str, entry: Entry) -> None:
    day = (entry.at or datetime.now(UTC)).astimezone(UTC).date()
    for attempt in sorted(_attempts(entry), key=lambda each: each.name):  # one order, so that none waits for another
        if attempt.spend and not (entry.reused or attempt.reused):
            dollars = attempt.spend.dollars
            cost = vars(Cost(1, int(dollars is None), attempt.spend.tokens, dollars or 0.0))
            key = {"day": day, "repository": column(repository), "role": attempt.kind, "agent": column(attempt.name)}
            upsert(connection, spend, key | cost, {name: spend.c[name] + more for name, more in cost.items()})


def spend_by(engine: Engine, *columns: str, since: date = date.min) -> dict[tuple[Any, ...], Cost]:
    """By any of day, repository, role and agent; the costliest first."""
    groups = [spend.c[name] for name in columns]
    runs, unpriced, tokens, dollars = (func.sum(spend.c[name]) for name in vars(Cost()))
    query = select(runs, unpriced, tokens, dollars, *groups).where(spend.c.day >= since).group_by(*groups)
    with reading(engine) as connection:
        rows = connection.execute(query.order_by(dollars.desc(), runs.desc()))
        return {tuple(row[4:]): Cost(row[0], row[1], int(row[2]), row[3]) for row in rows if row[0]}


def _attempts(entry: Entry) -> tuple[Attempt, ...]:
    if isinstance(entry, Proposal):
        return entry.attempts
    return (entry.attempt,) if isinstance(entry, Review | Adjudication) and entry.attempt else ()
