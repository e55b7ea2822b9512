"""Gitea, with its Actions."""

import re
from collections.abc import Mapping

from ci_resolver.domain.forge import Address, ForgeKind
from ci_resolver.forges.gitea.forge import GiteaForge
from ci_resolver.forges.protocol import Forge
from ci_resolver.forges.servers import may_get_token

__all__ = ["connect", "parse_path"]

_NAME = r"(?!\.+(?:/|$))[\w.-]+?"
_PATH = re.compile(
    rf"/(?P<project>{_NAME}/{_NAME})(?:\.git)?"
    r"(?:/pulls/(?P<pull>\d{1,18})(?:[/.].*)?"
    r"|/actions/runs/(?P<run>\d{1,18})(?:/jobs/(?P<job>\d{1,18})(?:/logs)?)?)?/?",
    re.ASCII,
)


def connect(address: Address, env: Mapping[str, str]) -> Forge:
    token = env.get("GITEA_TOKEN", "").strip() if may_get_token(address, env) else ""
    return GiteaForge(address, f"{address.server}/api/v1", token or None)


def parse_path(server: str, path: str) -> Address | None:
    """A run is named by its number in the repository, and a job by its place in the run, from 0."""
    match = _PATH.fullmatch(path)
    if match is None:
        return None
    pull = int(match["pull"]) if match["pull"] else None
    return Address(ForgeKind.GITEA, server, match["project"], pull=pull, run=match["run"], job=match["job"])
