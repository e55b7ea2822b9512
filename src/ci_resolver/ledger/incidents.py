"""Incidents, and the history of flakes."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Engine, func, select

from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.digests import digest
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.evidence import Side
from ci_resolver.domain.incidents import FlakeRecord, Incident, Trouble
from ci_resolver.domain.resolution import Issue, Resolution
from ci_resolver.ledger.codec import column, decode, encode, utc
from ci_resolver.ledger.database import insert_if_new, transaction
from ci_resolver.ledger.tables import attention, evidence, flakes, incidents, resolutions
from ci_resolver.policy.approvals import quarantine_id


def record_incidents(engine: Engine, resolution: Resolution, issues: Sequence[Issue]) -> tuple[Issue, ...]:
    """Opens, reopens or adds to one for each of their troubles. An issue that no forge holds gets its id here."""
    with transaction(engine) as connection:
        return tuple(_record(connection, resolution, issue) for issue in issues)


def _record(connection: Connection, resolution: Resolution, issue: Issue) -> Issue:
    repository, now = column(resolution.change.repository), datetime.now(UTC)
    troubles = issue.troubles or (Trouble(issue.key, "", resolution.change.head),)
    named = {digest(repository, each.key, each.check, length=8): each for each in troubles}
    siblings = [each for each in _of(connection, repository) if each.trouble.key in {t.key for t in troubles}]
    known = {each.id: each for each in siblings}
    if not issue.url:
        is_new = all(each.resolutions[0] == resolution.id for each in siblings)
        labels = (*issue.labels, *filter(None, [issue.for_agent]))
        issue = replace(issue, id=siblings[0].issue if siblings else next(iter(named)), created=is_new, labels=labels)
    for name, trouble in named.items():
        new = Incident(
            name, repository, trouble, issue.id, issue.title, issue.body, issue.labels, now, now, (), issue.url
        )
        old = known.get(name, new)
        if resolution.id not in old.resolutions:
            seen_in, reopened = (*old.resolutions, resolution.id), old.reopened + bool(old.closed)
            _save(connection, replace(new, opened=old.opened, resolutions=seen_in, reopened=reopened))
    return issue


def close_incident(engine: Engine, incident: Incident, why: str) -> Incident:
    """An outside failure's hand-offs end with it. The next triage replaces its own."""
    closed = replace(incident, closed=datetime.now(UTC), closed_on=why)
    with transaction(engine) as connection:
        _save(connection, closed)
        if incident.trouble.source:
            connection.execute(attention.delete().where(attention.c.resolution.in_(incident.resolutions)))
    return closed


def incidents_of(engine: Engine, repositories: Sequence[str] | None) -> list[Incident]:
    with transaction(engine) as connection:
        names = [column(name) for name in repositories] if repositories else [""]
        found = [each for name in names for each in _of(connection, name)]
    return sorted(found, key=lambda each: (each.closed is not None, -each.last_seen.timestamp()))


def find_incident(engine: Engine, prefix: str) -> Incident:
    found = [each for each in incidents_of(engine, None) if prefix and each.id.startswith(prefix)]
    if len(found) != 1:
        how_many = "more than one incident has" if found else "no incident has"
        raise InputError("unknown-id", f"{how_many} the id {prefix!r}; see `ci-resolver incident list`")
    return found[0]


def last_green(engine: Engine, repository: str) -> dict[str, list[str]]:
    """By check, the commits on which it has passed as a head, the latest first."""
    query = select(evidence.c.check_name, resolutions.c.head).join(resolutions)
    passes = query.where(
        resolutions.c.repository == column(repository),
        evidence.c.outcome == Outcome.PASSED,
        evidence.c.side == Side.HEAD,
    )
    found: dict[str, list[str]] = {}
    with transaction(engine) as connection:
        for row in connection.execute(passes.order_by(evidence.c.at.desc()).limit(5000)):
            found.setdefault(row.check_name, []).append(row.head)
    return found


def passes_since(engine: Engine, repository: str, check: str, since: datetime) -> int:
    """Runs that were really made. Any new sighting moves `since` on."""
    with transaction(engine) as connection:
        return _count_runs(connection, repository, check, evidence.c.at > since, evidence.c.outcome == Outcome.PASSED)


def flakes_of(engine: Engine, repositories: Sequence[str] | None) -> list[tuple[str, FlakeRecord]]:
    """Each with its repository. A rate is over all of its check's runs, from when it was first seen."""
    query = select(flakes).order_by(flakes.c.at)
    query = query.where(flakes.c.repository.in_(list(map(column, repositories)))) if repositories else query
    seen: dict[tuple[str, str, str | None], list[tuple[datetime, Trouble]]] = {}
    with transaction(engine) as connection:
        for row in connection.execute(query).all():
            trouble = decode(Trouble, row.body)
            seen.setdefault((row.repository, row.key, trouble.signature), []).append((utc(row.at), trouble))
        return [(key[0], _flake(connection, key[0], sightings)) for key, sightings in seen.items()]


def _flake(connection: Connection, repository: str, sightings: Sequence[tuple[datetime, Trouble]]) -> FlakeRecord:
    (first, _), (last, it) = sightings[0], sightings[-1]
    failed, counted = (sum(getattr(each, name) for _, each in sightings) for name in ("failed", "runs"))
    runs = max(
        counted, _count_runs(connection, repository, it.check, evidence.c.at >= first, evidence.c.side == Side.HEAD)
    )
    this_week = sum(at > datetime.now(UTC) - timedelta(days=7) for at, _ in sightings)
    item = quarantine_id(repository, it.test, it.signature)
    return FlakeRecord(item, it.key, it.check, it.test, it.signature, it.hint, failed, runs, this_week, last)


def _count_runs(connection: Connection, repository: str, check: str, *conditions: ColumnElement[bool]) -> int:
    query = select(func.count()).select_from(evidence.join(resolutions)).where(*conditions, ~evidence.c.reused)
    return (
        connection.scalar(
            query.where(resolutions.c.repository == column(repository), evidence.c.check_name == column(check))
        )
        or 0
    )


def _of(connection: Connection, repository: str) -> list[Incident]:
    query = select(incidents.c.body).filter_by(**({"repository": repository} if repository else {}))
    return [decode(Incident, body) for body in connection.scalars(query)]


def _save(connection: Connection, incident: Incident) -> None:
    row = {"repository": incident.repository, "is_open": incident.closed is None, "body": encode(incident)}
    if not insert_if_new(connection, incidents, {"id": incident.id, **row}):
        connection.execute(incidents.update().filter_by(id=incident.id).values(row))
