"""Choices that are the same for every CI system: which matrix leg, and which variables."""

import re
from collections.abc import Iterable, Mapping

from ci_resolver.project.machine import Machine

NOT_LINUX = re.compile(r"windows|macos|\bosx\b|darwin|\bwin(?:32|64)?\b", re.IGNORECASE)
NOT_LINUX_REASON = "runs only on Windows or macOS"

_UNUSUAL = re.compile(
    r"pypy|graal|nightly|beta|alpha|canary|\bdev|\brc|experimental|lowest|minim|\bmin\b|msrv|oldest|arm|aarch|musl|i686"
    r"|wasm|\d\.\d+t\b|main\b|master\b|upstream",
    re.IGNORECASE,
)
# These steer installers, or would undo the environment that checks are given here.
_NOT_CARRIED = re.compile(
    r"(?:UV|PIP|POETRY|PDM|NPM_CONFIG|YARN|COREPACK|RUSTUP|SCCACHE|GIT)_\w+|\w*CACHE\w*|\w*_HOME"
    r"|NOX(?:FORCE|EXTRA)?PYTHON|CI|PATH|HOME|GOPATH|GOBIN|GOPROXY|VIRTUAL_ENV|RUSTC_WRAPPER",
    re.IGNORECASE,
)
_WORKSPACE = re.compile(r"\$\{?(?:GITHUB_WORKSPACE|CI_PROJECT_DIR)\}?")


def oddness(leg: Mapping[str, object]) -> tuple[int, int]:
    """Lowest for the most ordinary leg."""
    values = " ".join(str(value) for value in leg.values())
    return len(NOT_LINUX.findall(values)), len(_UNUSUAL.findall(values))


def distance(leg: Mapping[str, object], machine: Machine) -> tuple[int, int]:
    """Lowest where the versions that it names are this machine's, and it switches nothing on."""
    versions = (
        (machine.version(language), str(value))
        for name, value in leg.items()
        for language in ("python", "node", "go", "rust")
        if language in name.lower() or name in ("version", "py", "toolchain")
    )
    alike = sum(
        f"{here}.".startswith(value.removesuffix(".x") + ".") or value == "stable" for here, value in versions if here
    )
    return -alike, sum(str(value).lower() == "true" for value in leg.values())


def is_named_by(leg: Mapping[str, object], ci_job: str) -> int:
    """How many of its values stand in the name that CI gave a job."""
    return sum(
        bool(re.search(rf"(?<![\w.-]){re.escape(str(value))}(?![\w.-])", ci_job))
        for value in leg.values()
        if value != ""
    )


def literal_variables(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in _carried(env) if not _WORKSPACE.search(value)}


def workspace_exports(env: Mapping[str, str]) -> str:
    """Lines that set the variables which hold the workspace's path, as only the shell knows it."""
    usable = ((name, value) for name, value in _carried(env) if not re.search(r'["`\\]|\$\(', value))
    return "".join(f'export {name}="{value}"\n' for name, value in usable if _WORKSPACE.search(value))


def _carried(env: Mapping[str, str]) -> Iterable[tuple[str, str]]:
    return ((name, value) for name, value in env.items() if name.isidentifier() and not _NOT_CARRIED.fullmatch(name))
