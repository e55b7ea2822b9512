"""GitLab's web addresses."""

import re

from ci_resolver.domain.forge import Address, ForgeKind

_PART = re.compile(r"(?!\.+$)[\w.][\w.+-]*", re.ASCII)
# Older links lack the "/-/" between a project and its pages.
_PAGE = re.compile(r"(.+?/.+?)(?:/-)?/(merge_requests|pipelines|jobs|builds)/([0-9]+)(?:\.\w+|/.*)?")
_NOT_GROUPS = {"groups", "users", "admin", "dashboard", "explore", "help", "api"}


def parse_path(server: str, path: str) -> Address | None:
    """`path` is what follows the server's own prefix."""
    path = re.split(r"[?#]", path)[0].strip("/")
    project, marked, page = path.partition("/-/")
    found = _PAGE.fullmatch(path)
    if marked and not (found and found[1] == project):
        return None if page.startswith(("merge_requests/", "pipelines/", "jobs/")) else _address(server, project)
    if not found:
        return _address(server, path.removesuffix(".git"))
    project, kind, number = found.groups()
    if kind == "merge_requests":
        return _address(server, project, pull=int(number))
    return _address(server, project, run=number) if kind == "pipelines" else _address(server, project, job=number)


def _address(
    server: str, project: str, pull: int | None = None, run: str | None = None, job: str | None = None
) -> Address | None:
    parts = project.split("/")
    if len(parts) < 2 or parts[0] in _NOT_GROUPS or not all(map(_PART.fullmatch, parts)):
        return None
    return Address(ForgeKind.GITLAB, server, project, pull=pull, run=run, job=job)
