"""The servers that the environment names, and which of them a token is for."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from ci_resolver.domain.errors import InputError
from ci_resolver.domain.forge import Address, ForgeKind

TOKEN_VARIABLES = {
    ForgeKind.GITHUB: ("GITHUB_TOKEN", "GH_TOKEN", "GITHUB_APP_ID"),
    ForgeKind.GITLAB: ("GITLAB_TOKEN",),
    ForgeKind.GITEA: ("GITEA_TOKEN",),
}
GITHUB = "https://github.com"
_SERVER_VARIABLES = {
    ForgeKind.GITHUB: "GITHUB_SERVER_URL",
    ForgeKind.GITLAB: "CI_SERVER_URL",
    ForgeKind.GITEA: "GITEA_SERVER_URL",
}


def normalised(url: str) -> str | None:
    """Without user, default port, query or last slash. None for what is no web address."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", host, re.ASCII):
        return None
    if not url.isprintable() or "\\" in url or {".", ".."} & set(parts.path.split("/")):
        return None
    host = f"[{host}]" if ":" in host else host
    suffix = "" if port in (None, 443 if parts.scheme == "https" else 80) else f":{port}"
    return f"{parts.scheme}://{host}{suffix}{parts.path.rstrip('/')}"


def url_in(variable: str, env: Mapping[str, str]) -> str | None:
    value = env.get(variable, "").strip()
    if value and normalised(value) is None:
        raise InputError("bad-url", f"{variable} must be a URL, such as https://git.example.com.")
    return normalised(value)


def configured(kind: ForgeKind, env: Mapping[str, str]) -> tuple[str, ...]:
    """The web addresses of the one server that this kind's token is for."""
    if server := url_in(_SERVER_VARIABLES[kind], env):
        return (server,)
    if kind is ForgeKind.GITHUB:
        api = urlsplit(url_in("GITHUB_API_URL", env) or GITHUB)
        web = re.sub(r"^api\.(?=github\.com$|.+\.ghe\.com$)", "", api.netloc)
        return (GITHUB, f"{api.scheme}://{web}")
    return ("https://gitlab.com",) if kind is ForgeKind.GITLAB else ()


def may_get_token(address: Address, env: Mapping[str, str]) -> bool:
    """Whether the token in `env`, if there is one, was set for this address's server."""
    return address.server in configured(address.kind, env)
