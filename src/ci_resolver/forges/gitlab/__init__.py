"""GitLab, at gitlab.com or self-managed."""

from collections.abc import Mapping

from ci_resolver.domain.forge import Address
from ci_resolver.forges.gitlab.forge import GitLabForge
from ci_resolver.forges.gitlab.paths import parse_path
from ci_resolver.forges.protocol import Forge
from ci_resolver.forges.servers import may_get_token

__all__ = ["connect", "parse_path"]


def connect(address: Address, env: Mapping[str, str]) -> Forge:
    token = env.get("GITLAB_TOKEN", "").strip() if may_get_token(address, env) else ""
    return GitLabForge(address, f"{address.server}/api/v4", token or None)
