"""Incidents and flakes, joined with what else the ledger knows of them."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Engine

from ci_resolver.domain.approvals import Answer
from ci_resolver.domain.fixes import Attempt
from ci_resolver.domain.incidents import FlakeRecord, Incident
from ci_resolver.ledger.answers import answers_in_force
from ci_resolver.ledger.browsing import attempts_by_resolution
from ci_resolver.ledger.incidents import incidents_with


def with_attempts(
    engine: Engine, incidents: Sequence[Incident], *, latest: int | None = None
) -> list[tuple[Incident, Sequence[Attempt]]]:
    """`latest` keeps to that many of each one's resolutions."""
    seen_in = [(each, each.resolutions[-latest:] if latest else each.resolutions) for each in incidents]
    made = attempts_by_resolution(engine, {name for _, names in seen_in for name in names})
    return [(each, [attempt for name in names for attempt in made.get(name, ())]) for each, names in seen_in]


def with_standing(
    engine: Engine, flakes: Sequence[tuple[str, FlakeRecord]]
) -> list[tuple[FlakeRecord, Incident | None, Answer | None]]:
    """Each with its incident, and its quarantine."""
    incidents = incidents_with(engine, {(repository, flake.key) for repository, flake in flakes})
    by_key = {(each.repository, each.tracked.key): each for each in incidents}
    answers = answers_in_force(engine, None, datetime.now(UTC), [flake.item for _, flake in flakes])
    approved = {item: each for item, each in answers.items() if each.approved}
    return [(flake, by_key.get((repository, flake.key)), approved.get(flake.item)) for repository, flake in flakes]
