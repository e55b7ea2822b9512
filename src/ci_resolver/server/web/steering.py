"""The pages of the policy in force, and of the opinions that steer agents."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from ci_resolver.agents.opinions import opinions_of
from ci_resolver.domain.agents import Opinion, Role
from ci_resolver.domain.errors import InputError
from ci_resolver.ledger.browsing import repositories_seen, summaries
from ci_resolver.ledger.opinions import forget_opinion, store_opinion, stored_opinions
from ci_resolver.policy.from_settings import policy_of
from ci_resolver.recipes.catalogue import RECIPES
from ci_resolver.redaction import printable, sanitised
from ci_resolver.render.governance import policy_document
from ci_resolver.server.site import Site
from ci_resolver.server.web.access import FormApprover, TheSite
from ci_resolver.server.web.listing import Name
from ci_resolver.server.web.resolutions import load
from ci_resolver.server.web.views import address, page, see
from ci_resolver.settings.policy import OpinionSettings

_LONGEST_TEXT = 4000
_SOURCE = "the operator's settings"
OpinionName = Annotated[str, Form(max_length=200)]
Roles = Annotated[list[Role], Form()]

router = APIRouter()


@router.get("/policy")
def policy_page(request: Request, site: TheSite, repository: Name = "") -> Response:
    newest = summaries(site.engine, 1, repository=repository) if repository else []
    if repository and not newest:
        raise InputError("unknown-id", f"nothing has been resolved in {repository} yet")
    latest = load(site, newest[0].id) if newest else None
    policy = latest.plan.policy if latest else policy_of(site.settings, _SOURCE, RECIPES)
    facts = {"policy": policy, "document": policy_document(policy, _SOURCE, ()), "latest": latest}
    return page(request, "policy", chosen=repository, repositories=repositories_seen(site.engine), **facts)


@router.get("/opinions")
def opinions_page(request: Request, site: TheSite, saved: Name = "") -> Response:
    stored = stored_opinions(site.engine)
    return page(
        request,
        "opinions",
        opinions=_in_force(site, stored),
        edited={each.name for each in stored},
        underlying={each.name for each in _in_force(site, ())},
        saved=saved,
        roles=list(Role),
        longest=_LONGEST_TEXT,
    )


@router.post("/opinions/save")
def save_opinion(
    site: TheSite,
    _: FormApprover,
    name: OpinionName,
    text: Annotated[str, Form(max_length=2 * _LONGEST_TEXT)],  # a browser sends two characters for a line break
    roles: Roles,
    enabled: Annotated[bool, Form()] = False,
    new: Annotated[bool, Form()] = False,
) -> Response:
    name, text = " ".join(printable(name).split()), sanitised(text).strip()
    if not name or not 0 < len(text) <= _LONGEST_TEXT:
        raise InputError("usage", f"an opinion needs a name, and a text of at most {_LONGEST_TEXT:,} characters")
    if new and name in {each.name for each in _in_force(site, stored_opinions(site.engine))}:
        raise InputError("usage", f"an opinion is named {name!r} already; edit that one, or take another name")
    store_opinion(site.engine, OpinionSettings(name=name, text=text, enabled=enabled, roles=list(dict.fromkeys(roles))))
    return see(address("/opinions", saved=name))


@router.post("/opinions/reset")
def reset_opinion(site: TheSite, _: FormApprover, name: OpinionName) -> Response:
    forget_opinion(site.engine, name)
    return see("/opinions")


def _in_force(site: Site, stored: Sequence[OpinionSettings]) -> list[Opinion]:
    return opinions_of([*site.settings.opinions, *stored])
