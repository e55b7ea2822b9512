"""GitLab, at gitlab.com or self-managed."""

from collections.abc import Mapping

from ci_resolver.domain.hosting import Address
from ci_resolver.hosts.gitlab.host import GitLabHost
from ci_resolver.hosts.gitlab.paths import parse_path
from ci_resolver.hosts.protocol import Host
from ci_resolver.hosts.servers import may_get_token

__all__ = ["connect", "parse_path"]


def connect(address: Address, env: Mapping[str, str]) -> Host:
    token = env.get("GITLAB_TOKEN", "").strip() if may_get_token(address, env) else ""
    return GitLabHost(address, f"{address.server}/api/v4", token or None)
