"""One repository's part of the API, paged as Gitea does it."""

from collections.abc import Iterator
from urllib.parse import quote

from ci_resolver.domain.errors import InputError, OutsideError
from ci_resolver.domain.forge import Address
from ci_resolver.forges.gitea.models import Counted
from ci_resolver.forges.http import Http, Reply
from ci_resolver.forges.replies import NOT_SHOWN, Model

OWNERS_ONLY = "Gitea lists a repository's runs only for its owner: set GITEA_TOKEN to a token of an owner."
_PAGE = 50
_PAGES = 1000


class Api:
    def __init__(self, address: Address, url: str, token: str | None) -> None:
        self.address = address
        self.token = token
        self.repo = f"/repos/{quote(address.project)}"
        self.http = Http(url, lambda: {"Authorization": f"token {token}"} if token else {}, advise=self._advice)

    def pages(self, path: str, model: type[Model], key: str | None = None, **params: str) -> Iterator[Model]:
        """Not every list has links, and a server may cap its pages at any size: a short one need not be the last."""
        seen, previous = 0, None
        for page in range(1, _PAGES):
            reply = self.http.read(path, {**params, "limit": _PAGE, "page": page})
            items = reply.many(model, key)
            if not items or items == previous:
                return
            yield from items
            seen, previous = seen + len(items), items
            total = str(reply.one(Counted).total_count) if key else reply.headers.get("x-total-count", "")
            if total.isdecimal() and 0 < int(total) <= seen:
                return
        raise OutsideError("forge-malformed", f"The list at {path} does not end.")

    def write(self, method: str, path: str, body: object = None) -> Reply:
        if self.token is None:
            raise InputError("no-token", f"Writing to {self.address.repository} needs a token. {self._how}")
        return self.http.write(method, self.repo + path, body)

    @property
    def _how(self) -> str:
        return f"Set GITEA_TOKEN, and GITEA_SERVER_URL to {self.address.server}."

    def _advice(self, reply: Reply) -> str:
        if reply.status in NOT_SHOWN and self.token is None:
            return self._how
        if reply.status == 401:
            return "GITEA_TOKEN is wrong or was deleted."
        if reply.status == 403 and "owner of the repo" in reply.reason:
            return OWNERS_ONLY
        if reply.status == 403:
            return "GITEA_TOKEN needs write:repository, write:issue and read:user, and its user needs write access."
        return ""
