"""One project's API, as one token sees it."""

import re
from functools import cached_property
from urllib.parse import quote

from ci_resolver.domain.errors import InputError
from ci_resolver.domain.forge import Address, User
from ci_resolver.forges.gitlab.models import Account, MergeRequest, Project
from ci_resolver.forges.http import Http, Params, RefusedError, Reply
from ci_resolver.forges.replies import NOT_SHOWN, Model

_BOT = re.compile(r"(?:project|group)_\d+_bot.*|service_account_.*|ghost|(?:alert|support|gitlab-security)-bot", re.I)


def project_path(project: str | int) -> str:
    return f"/projects/{quote(str(project), safe='')}"


def user_of(account: Account | None) -> User:
    if account is None:
        return User("ghost", is_bot=True)
    return User(account.username, str(account.id), bool(account.bot or _BOT.fullmatch(account.username)))


class Api:
    def __init__(self, address: Address, url: str, token: str | None) -> None:
        self.address, self.token = address, token
        self.home = project_path(address.project)
        self.http = Http(url, lambda: {"PRIVATE-TOKEN": token} if token else {}, advise=self._advice)
        self._project: Project | None = None

    @property
    def project(self) -> Project:
        """As last read: for what identifies it, never for its settings."""
        return self._project or self.settings()

    def settings(self) -> Project:
        self._project = self.http.get(self.home, Project)
        return self._project

    @cached_property
    def us(self) -> Account | None:
        return self.http.find("/user", Account, absent=NOT_SHOWN) if self.token else None

    def merge_request(self, number: int) -> MergeRequest:
        return self.http.get(f"{self.home}/merge_requests/{number}", MergeRequest)

    def every(self, path: str, model: type[Model], params: Params | None = None) -> list[Model]:
        return list(self.http.pages(path, model, {"per_page": 100, **(params or {})}))

    def if_shown(self, path: str, model: type[Model], params: Params | None = None) -> list[Model] | None:
        try:
            return self.every(path, model, params)
        except RefusedError as refusal:
            if refusal.status in NOT_SHOWN:
                return None
            raise

    def write(self, method: str, path: str, body: object = None, project: int | None = None) -> Reply:
        """By the project's number, since a path that has moved takes no writes."""
        if not self.token:
            raise InputError("no-token", f"Cannot write to {self.address.repository}. {self._how_to_sign_in}")
        return self.http.write(method, project_path(project or self.project.id) + path, body)

    @property
    def _how_to_sign_in(self) -> str:
        return f"Set GITLAB_TOKEN, and CI_SERVER_URL={self.address.server}."

    def _advice(self, reply: Reply) -> str:
        if reply.status not in NOT_SHOWN:
            return ""
        if not self.token:
            return self._how_to_sign_in
        if reply.status == 401:
            return "GITLAB_TOKEN is wrong, revoked or expired. A CI job token will not do."
        if reply.request.startswith("GET"):
            return "GITLAB_TOKEN needs the read_api scope and the Reporter role."
        return "GITLAB_TOKEN needs the api scope and the Developer role, or Maintainer for a protected branch."
