"""Which part of a long list a request asks for. The pages and the API take the same parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, Literal, TypeVar

from fastapi import Depends, Query, Request

from ci_resolver.domain.resolution import ResolutionSummary, State, Verdict
from ci_resolver.ledger.browsing import summaries
from ci_resolver.ledger.narrowing import Window
from ci_resolver.ledger.store import Ledger
from ci_resolver.server.web.access import TheSite
from ci_resolver.server.web.views import address

T = TypeVar("T")
_PAGE_SIZE = 50
Limit = Annotated[int, Query(ge=1, le=200)]
Name = Annotated[str, Query(max_length=4096)]


@dataclass(frozen=True)
class Part(Generic[T]):
    items: Sequence[T]
    following: str | None  # the address of the next part
    previous: str | None = None


@dataclass(frozen=True)
class Paging:
    request: Request
    repository: Name = ""
    page: Annotated[int, Query(ge=1, le=1_000_000)] = 1
    limit: Limit = _PAGE_SIZE

    @property
    def repositories(self) -> list[str] | None:
        return [self.repository] if self.repository else None

    @property
    def window(self) -> Window:
        """One more than is shown, to learn whether a page follows."""
        return Window((self.page - 1) * self.limit, self.limit + 1)

    def part(self, found: Sequence[T]) -> Part[T]:
        following = _same_with(self.request, page=self.page + 1) if len(found) > self.limit else None
        previous = _same_with(self.request, page=self.page - 1) if self.page > 1 else None
        return Part(found[: self.limit], following, previous)


def _resolutions(
    request: Request,
    site: TheSite,
    repository: Name = "",
    change: Name = "",
    verdict: Verdict | Literal[""] = "",
    state: State | Literal[""] = "",
    before: Annotated[Name, Query(description="The id of the last resolution of the page before.")] = "",
    limit: Limit = _PAGE_SIZE,
) -> Part[ResolutionSummary]:
    """Paged by the last id, since new ones keep arriving at the top."""
    equal = {"repository": repository, "change": change, "verdict": verdict, "state": state}
    after = Ledger(site.engine).find(before) if before else None
    found = summaries(site.engine, limit + 1, before=after, **{name: value or None for name, value in equal.items()})
    return Part(found[:limit], _same_with(request, before=found[limit - 1].id) if len(found) > limit else None)


def _same_with(request: Request, **changes: object) -> str:
    kept = ("repository", "change", "verdict", "state", "limit")
    return address(request.url.path, **{name: request.query_params.get(name) for name in kept}, **changes)


Paged = Annotated[Paging, Depends()]
Resolutions = Annotated[Part[ResolutionSummary], Depends(_resolutions)]
