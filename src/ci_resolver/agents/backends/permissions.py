"""What an agent's `allow` and `deny` lists say of a tool or a path. Nothing here looks at a disk."""

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ci_resolver.settings.agents import AgentSettings, split_rule
from ci_resolver.settings.patterns import matcher


def patterns(rules: Sequence[str], tool: str) -> list[str]:
    """A rule with no pattern matches everything."""
    return [pattern or "*" for named, pattern in map(split_rule, rules) if named == tool]


def has_tool(settings: AgentSettings, tool: str) -> bool:
    return tool not in settings.deny and (tool != "edit" or settings.role.edits)


def limits_reading(settings: AgentSettings) -> bool:
    allowed = patterns(settings.allow, "read")
    return bool(patterns(settings.deny, "read") or (allowed and "*" not in allowed))


def denied_read(settings: AgentSettings, path: str) -> bool:
    """`path` is relative to the repository's root."""
    return _denied(settings, "read", path)


def denied_edit(settings: AgentSettings, path: str) -> bool:
    """What an agent may not read it may not edit either."""
    return not settings.role.edits or _denied(settings, "edit", path) or denied_read(settings, path)


def denied_mcp_tool(settings: AgentSettings, server: str, tool: str) -> bool:
    def matches(pattern: str) -> bool:
        return pattern == server or fnmatchcase(f"{server}.{tool}", pattern)

    allowed = patterns(settings.allow, "mcp") or ["*"]
    return any(map(matches, patterns(settings.deny, "mcp"))) or not any(map(matches, allowed))


def _denied(settings: AgentSettings, tool: str, path: str) -> bool:
    path = posixpath.normpath(path)
    # Denials ignore case, as some file systems do.
    parts = path.lower().split("/")
    if parts[0] in ("", "..") or ".git" in parts:
        return True
    if any(matches_path(pattern.lower(), path.lower()) for pattern in patterns(settings.deny, tool)):
        return True
    return not any(matches_path(pattern, path) for pattern in patterns(settings.allow, tool) or ["*"])


def matches_path(pattern: str, path: str) -> bool:
    return matcher(pattern)(path)
