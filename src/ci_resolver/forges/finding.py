"""Which forge a URL is on, and reaching it."""

import re
from collections.abc import Mapping
from importlib import import_module
from urllib.parse import SplitResult, urlsplit

from ci_resolver.domain.errors import InputError
from ci_resolver.domain.forge import Address, ForgeKind
from ci_resolver.forges.protocol import Forge
from ci_resolver.forges.servers import TOKEN_VARIABLES, configured, may_get_token, normalised
from ci_resolver.redaction import sanitised

_WELL_KNOWN = {
    "github.com": ForgeKind.GITHUB,
    "gitlab.com": ForgeKind.GITLAB,
    "gitea.com": ForgeKind.GITEA,
    "codeberg.org": ForgeKind.GITEA,
}
# Gitea's runs look like GitHub's, but its jobs do not.
_SHAPES = (
    (ForgeKind.GITLAB, r"()/.+/-/(?:merge_requests|pipelines|jobs)/\d"),
    (ForgeKind.GITHUB, r"()/[^/]+/[^/]+/pull/\d"),
    (ForgeKind.GITEA, r"(.*?)/[^/]+/[^/]+/(?:pulls|actions/runs/\d+/jobs)/\d"),
    (ForgeKind.GITHUB, r"()/[^/]+/[^/]+/actions/runs/\d"),
)
_HINT = "For a server of your own, set GITHUB_SERVER_URL, CI_SERVER_URL (GitLab) or GITEA_SERVER_URL."


def address_of(url: str, env: Mapping[str, str]) -> Address:
    """Of a repository, pull request, run or job, as a browser shows it."""
    address = _web_address(url.strip(), env)
    if address is None:
        shown = sanitised(re.sub(r"//[^/]*@", "//", url).partition("?")[0])[:200]
        raise InputError("bad-url", f"{shown} is not the URL of a repository, pull request, run or job. {_HINT}")
    return address


def address_of_remote(remote: str, env: Mapping[str, str]) -> Address | None:
    """None for a remote that is on no forge that we know: a folder, say."""
    remote = remote.strip().rstrip("/").removesuffix(".git")
    if remote.lower().startswith(("http://", "https://")):
        return _web_address(remote, env)
    ssh = re.fullmatch(r"(?:git\+)?(?:ssh|git)://(?:[^/]*@)?(\[[^]]+\]|[^/:]+)(?::\d*)?/(.+)", remote)
    ssh = ssh or re.fullmatch(r"(?:[^/]*@)?(\[[^]]+\]|[^/:]+):(?!//)/?(.+)", remote)
    if ssh is None:
        return None
    host = ssh[1].lower().strip("[]")
    host = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}.get(host, host)
    for kind, server in _servers(host, env):
        if urlsplit(server).hostname == host:
            return _parsed(kind, server, f"/{ssh[2]}")
    return None


def has_token(address: Address, env: Mapping[str, str]) -> bool:
    is_set = any(env.get(name, "").strip() for name in TOKEN_VARIABLES[address.kind])
    return is_set and may_get_token(address, env)


def connect(address: Address, env: Mapping[str, str]) -> Forge:
    forge: Forge = import_module(f"{__package__}.{address.kind}").connect(address, env)
    return forge


def _web_address(url: str, env: Mapping[str, str]) -> Address | None:
    whole = normalised(re.sub(r"(?i)^(https?://)www\.(?=git(?:hub|lab)\.com/)", r"\1", url))
    if whole is None:
        return None
    parts = urlsplit(whole)
    for kind, server in _servers(parts.hostname or "", env):
        if whole.startswith(f"{server}/") and (address := _parsed(kind, server, whole.removeprefix(server))):
            return address
    return _by_shape(parts)


def _servers(host: str, env: Mapping[str, str]) -> list[tuple[ForgeKind, str]]:
    """The longest first, since several can share a host. Gitea's CI sets GitHub's variables too, so it goes first."""
    kinds = (ForgeKind.GITEA, ForgeKind.GITLAB, ForgeKind.GITHUB)
    servers = sorted(((kind, url) for kind in kinds for url in configured(kind, env)), key=lambda pair: -len(pair[1]))
    known = ForgeKind.GITHUB if host.endswith(".ghe.com") else _WELL_KNOWN.get(host)
    return [*servers, (known, f"https://{host}")] if known else servers


def _by_shape(parts: SplitResult) -> Address | None:
    for kind, shape in _SHAPES:
        if match := re.match(shape, parts.path):
            return _parsed(kind, f"{parts.scheme}://{parts.netloc}{match[1]}", parts.path.removeprefix(match[1]))
    return None


def _parsed(kind: ForgeKind, server: str, path: str) -> Address | None:
    address: Address | None = import_module(f"{__package__}.{kind}").parse_path(server, path)
    return address
