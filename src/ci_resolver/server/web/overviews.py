"""The pages of incidents, flakes, sweeps, spend, and the service's own work."""

from datetime import UTC, datetime, timedelta

from fastapi import APIRouter, Request, Response
from markupsafe import Markup

from ci_resolver.commands.incident_lists import with_attempts, with_standing
from ci_resolver.ledger.browsing import repositories_seen, workload
from ci_resolver.ledger.flakes import flakes_of
from ci_resolver.ledger.incidents import find_incident, incidents_of
from ci_resolver.ledger.spend import Cost, spend_by
from ci_resolver.ledger.sweeping import latest_sweeps
from ci_resolver.ledger.tasks import unsettled
from ci_resolver.policy.owner.flake_rates import Rate
from ci_resolver.redaction import printable
from ci_resolver.server.web.access import TheSite
from ci_resolver.server.web.listing import Name, Paged
from ci_resolver.server.web.views import page
from ci_resolver.sweep.page import as_fragment

_SPEND_DAYS = 30
_RESOLUTIONS_SHOWN = 30

router = APIRouter()


@router.get("/incidents")
def incident_list(request: Request, site: TheSite, paging: Paged) -> Response:
    part = paging.part(incidents_of(site.engine, paging.repositories, paging.window))
    return page(request, "incidents", paging=paging, part=part, repositories=repositories_seen(site.engine))


@router.get("/incidents/{name}")
def incident_page(request: Request, site: TheSite, name: str) -> Response:
    ((incident, attempts),) = with_attempts(site.engine, [find_incident(site.engine, name)], latest=_RESOLUTIONS_SHOWN)
    return page(request, "incident", it=incident, attempts=attempts, most=_RESOLUTIONS_SHOWN)


@router.get("/flakes")
def flake_list(request: Request, site: TheSite, paging: Paged) -> Response:
    part = paging.part(flakes_of(site.engine, paging.repositories, paging.window))
    rows = [
        (repository, Rate(flake.failed, flake.runs), *standing)
        for (repository, flake), standing in zip(part.items, with_standing(site.engine, part.items), strict=True)
    ]
    return page(request, "flakes", paging=paging, part=part, rows=rows, repositories=repositories_seen(site.engine))


@router.get("/sweeps")
def sweep_page(request: Request, site: TheSite, repository: Name = "") -> Response:
    sweeps = {each.repository: each for each in latest_sweeps(site.engine)}
    chosen = repository or next(iter(sweeps), "")
    sweep = sweeps.get(chosen)
    charts = sweep and Markup(printable(as_fragment(sweep)))
    return page(request, "sweeps", sweep=sweep, charts=charts, chosen=chosen, repositories=sorted(sweeps))


@router.get("/spend")
def spend_page(request: Request, site: TheSite) -> Response:
    since = datetime.now(UTC).date() - timedelta(_SPEND_DAYS - 1)
    by_day = spend_by(site.engine, "day", since=since)
    return page(
        request,
        "spend",
        days={day: by_day.get((day,), Cost()) for day in (since + timedelta(n) for n in range(_SPEND_DAYS))},
        recent=spend_by(site.engine, since=since).get((), Cost()),
        ever=spend_by(site.engine).get((), Cost()),
        by_agent=spend_by(site.engine, "agent", "role", since=since),
        by_repository=spend_by(site.engine, "repository", since=since),
    )


@router.get("/work")
def work_page(request: Request, site: TheSite, paging: Paged) -> Response:
    tasks = [each for each in unsettled(site.engine) if paging.repository in ("", each.repository)]
    tasks.sort(key=lambda each: (not each.notes.problem, each.turn is None))
    return page(
        request,
        "work",
        site=site,
        part=paging.part(tasks[paging.window.skip :]),
        load=workload(site.engine),
        with_problem=sum(bool(each.notes.problem) for each in tasks),
        now=datetime.now(UTC),
    )
