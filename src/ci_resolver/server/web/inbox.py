"""What waits for a person, and their answers."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, ConfigDict, Field, field_validator

from ci_resolver.commands.attention import Who, answer
from ci_resolver.domain.approvals import Answer
from ci_resolver.domain.resolution import Resolution
from ci_resolver.domain.tokens import Token
from ci_resolver.ledger.answers import (
    Asked,
    answers_in_force,
    askings_of,
    count_unanswered,
    latest_answers,
    unanswered,
)
from ci_resolver.ledger.browsing import repositories_seen
from ci_resolver.redaction import printable
from ci_resolver.server.site import Site
from ci_resolver.server.web.access import FormApprover, RefusedError, TheSite
from ci_resolver.server.web.listing import Paged
from ci_resolver.server.web.views import page, see

_ANSWERS_SHOWN = 10

router = APIRouter()


class Reply(BaseModel):
    model_config = ConfigDict(extra="forbid")

    reason: Annotated[str, Field(max_length=2000)]

    @field_validator("reason")
    @classmethod
    def _says_something(cls, reason: str) -> str:
        if not printable(reason).strip():
            raise ValueError("it must say why")
        return reason


class Approval(Reply):
    days: Annotated[int | None, Field(ge=1, le=365, description="By default a waiver lasts 14 days.")] = None


class _AnswerForm(Approval):
    model_config = ConfigDict(extra="ignore")

    answer: Literal["approve", "reject"]
    overrules: str = ""  # when the answer that the page showed was given

    @field_validator("days", mode="before")
    @classmethod
    def _left_empty(cls, days: object) -> object:
        return days or None


def give_answer(
    site: Site, token: Token, item: str, reply: Reply, *, approved: bool
) -> tuple[Answer, list[Resolution]]:
    days = reply.days if approved and isinstance(reply, Approval) else None
    given = answer(Who(token.name, signed_in=True), item, approved=approved, reason=reply.reason, days=days)
    site.wake()
    return given


@router.get("/")
def inbox(request: Request, site: TheSite, paging: Paged) -> Response:
    part = paging.part(unanswered(site.engine, paging.repositories, paging.window))
    by_item: dict[str, list[Asked]] = {}
    for asked in part.items:
        by_item.setdefault(asked.item.id, []).append(asked)
    return page(
        request,
        "inbox",
        paging=paging,
        part=part,
        by_item=by_item,
        count=count_unanswered(site.engine, paging.repositories),
        answers=latest_answers(site.engine, paging.repositories, _ANSWERS_SHOWN),
        repositories=repositories_seen(site.engine),
    )


@router.get("/attention/{item}")
def attention_item(request: Request, site: TheSite, item: str) -> Response:
    askings = askings_of(site.engine, item)
    name = askings[0].item.id
    in_force = answers_in_force(site.engine, askings[0].repository, datetime.now(UTC), [name])
    return page(request, "item", askings=askings, answer=in_force.get(name))


@router.post("/attention/{item}")
def answer_item(site: TheSite, token: FormApprover, item: str, form: Annotated[_AnswerForm, Form()]) -> Response:
    asked = askings_of(site.engine, item)[0]
    standing = answers_in_force(site.engine, asked.repository, datetime.now(UTC), [asked.item.id]).get(asked.item.id)
    if form.answer == "approve" and standing and not standing.approved and form.overrules != standing.at.isoformat():
        raise RefusedError(
            409, "answered", f"{standing.by} has rejected this since the page was loaded. Load it again."
        )
    give_answer(site, token, item, form, approved=form.answer == "approve")
    # Not to the item's own page: a worker may have put the item away before the browser asks for it.
    return see("/?answered=1")
