"""Incidents and flakes, as JSON and for a terminal."""

from collections.abc import Sequence
from typing import Literal

from typing_extensions import TypedDict

from ci_resolver.domain.approvals import Answer
from ci_resolver.domain.diagnosis import FlakeHint, Outcome
from ci_resolver.domain.fixes import Attempt
from ci_resolver.domain.incidents import FlakeRecord, Incident
from ci_resolver.policy.owner.flake_rates import Rate
from ci_resolver.render.resolution_document import attempt_fields
from ci_resolver.render.screen import Screen
from ci_resolver.render.shapes import Document, resolution
from ci_resolver.render.terminal_resolution import MARKS


class IncidentShape(TypedDict):
    id: str
    state: Literal["open", "closed"]
    repository: str
    source: str | None
    check: str
    test: str | None
    signature: str | None
    issue: resolution.Issue
    resolutions: list[str]
    attempts: list[resolution.Attempt]
    opened: str
    last_seen: str
    closed_on: str | None
    reopened: int


class IncidentsDocument(Document):
    incidents: list[IncidentShape]


class FlakeShape(TypedDict):
    id: str
    check: str
    test: str | None
    signature: str | None
    kind: FlakeHint | None
    failed: int
    runs: int
    rate: float
    interval: list[float]
    times_this_week: int
    issue: str | None
    quarantined_until: str | None


class FlakesDocument(Document):
    flakes: list[FlakeShape]


def incidents_document(found: Sequence[tuple[Incident, Sequence[Attempt]]]) -> IncidentsDocument:
    return {"schema": 1, "incidents": [_incident(*each) for each in found]}


def flakes_document(found: Sequence[tuple[FlakeRecord, Incident | None, Answer | None]]) -> FlakesDocument:
    return {"schema": 1, "flakes": [_flake(*each) for each in found]}


def print_incidents(screen: Screen, document: IncidentsDocument, *, full: bool) -> None:
    if not document["incidents"]:
        screen.line("There are no incidents.")
    for it in document["incidents"]:
        mark, issue = MARKS[Outcome.FAILED if it["state"] == "open" else Outcome.PASSED], it["issue"]
        screen.line(
            mark, (it["id"], "bold"), f"  {it['state']:6}  {issue['title']}", (f"  {issue['url'] or ''}", "dim")
        )
        if full:
            screen.field("Seen in", ", ".join(it["resolutions"]), indent=2)
            for attempt in it["attempts"]:
                screen.field("Tried", "{name} ({kind}): {outcome}".format(**attempt), indent=2)
            if it["closed_on"]:
                screen.field("Closed", it["closed_on"], indent=2)
            screen.field("Issue", issue["body"], indent=2, wrap=False)


def print_flakes(screen: Screen, document: FlakesDocument) -> None:
    if not document["flakes"]:
        screen.line("No flake has been seen.")
    for it in document["flakes"]:
        screen.line((it["id"], "bold"), f"  {it['test'] or it['check']}", f" ({it['kind']})" if it["kind"] else "")
        low, high = it["interval"]
        screen.field(
            "Rate", f"{it['rate']:.0%}, between {low:.0%} and {high:.0%}: {it['failed']} of {it['runs']} runs", indent=2
        )
        screen.field("Issue", it["issue"] or "none yet", indent=2)
        if until := it["quarantined_until"]:
            screen.field("Excused", f"quarantined until {until[:10]}", indent=2)


def _incident(incident: Incident, attempts: Sequence[Attempt]) -> IncidentShape:
    tracked = incident.tracked
    return {
        "id": incident.id,
        "state": "closed" if incident.closed else "open",
        "repository": incident.repository,
        "source": tracked.source or None,
        "check": tracked.check,
        "test": tracked.test,
        "signature": tracked.signature,
        "issue": {
            "id": incident.issue,
            "title": incident.title,
            "body": incident.body,
            "labels": list(incident.labels),
            "created": False,
            "url": incident.url or None,
        },
        "resolutions": list(incident.resolutions),
        "attempts": [attempt_fields(attempt) for attempt in attempts],
        "opened": incident.opened.isoformat(timespec="seconds"),
        "last_seen": incident.last_seen.isoformat(timespec="seconds"),
        "closed_on": incident.closed_on or None,
        "reopened": incident.reopened,
    }


def _flake(flake: FlakeRecord, incident: Incident | None, quarantine: Answer | None) -> FlakeShape:
    rate, until = Rate(flake.failed, flake.runs), quarantine and quarantine.expires
    return {
        "id": flake.item,
        "check": flake.check,
        "test": flake.test,
        "signature": flake.signature,
        "kind": flake.hint,
        "failed": flake.failed,
        "runs": flake.runs,
        "rate": round(rate.value, 4),
        "interval": [round(bound, 4) for bound in rate.interval],
        "times_this_week": flake.times_this_week,
        "issue": (incident.url or incident.issue) if incident else None,
        "quarantined_until": until.isoformat(timespec="seconds") if until else None,
    }
