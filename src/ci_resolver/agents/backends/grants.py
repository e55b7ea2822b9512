"""The variables and files that an agent is given, and those that it can never be given."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ci_resolver.agents.backends.record import AgentError
from ci_resolver.ledger.database import state_home
from ci_resolver.settings.agents import is_forge_variable
from ci_resolver.workspace.populate import GIT_OBJECTS
from ci_resolver.workspace.sandbox import Mount, outermost
from ci_resolver.workspace.workspaces import Workspace

_OURS_AND_HARMLESS = re.compile(r"CI_RESOLVER_(?!\w*(TOKEN|SECRET|KEY|PASSWORD|DATABASE_URL))\w*")
_SHORTEST_TOKEN = 8  # a shorter value may well be part of another by chance
_UNDER_HOME = (".git-credentials", ".gitconfig", ".netrc", ".ssh", ".tea", ".python-gitlab.cfg")
_UNDER_CONFIG = ("gh", "hub", "glab-cli", "tea", "git")
_NAMED_BY = ("GH_CONFIG_DIR", "GLAB_CONFIG_DIR", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK")


def granted_variables(named: Sequence[str] | Mapping[str, str]) -> dict[str, str]:
    """A name that is not set is left out."""
    given = (
        dict(named) if isinstance(named, Mapping) else {name: os.environ[name] for name in named if name in os.environ}
    )
    for name, value in given.items():
        refuse_forge_tokens(name, [value])
    return given


def required_variable(name: str) -> str:
    if not (value := granted_variables([name]).get(name)):
        raise AgentError(f"the variable {name} is not set")
    return value


def refuse_forge_tokens(what: str, values: Sequence[str]) -> None:
    for name, token in os.environ.items():
        is_secret = token and is_forge_variable(name) and not _OURS_AND_HARMLESS.fullmatch(name)
        if is_secret and any(token in value if len(token) >= _SHORTEST_TOKEN else token == value for value in values):
            raise AgentError(f"{what} holds the value of {name}, which no agent may have")


def named_files(files: Sequence[str], workspace: Workspace) -> list[Path]:
    paths = [Path(os.path.normpath(workspace.root / os.path.expanduser(name))) for name in files]  # noqa: PTH111
    for name, path in zip(files, paths, strict=True):
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises where it may not look)
            raise AgentError(f"{name} is in its `files` and does not exist")
    return paths


def installed(program: Path) -> tuple[Path, list[Path]]:
    """The path to start a program by, and what has to be visible for it to run."""
    real = program.resolve()
    if not outermost([program, real]):  # one of the system's, which may go by the name that it is called
        return program, []
    needs = [next((folder for folder in reversed(real.parents) if folder.name == "node_modules"), real)]
    if real.parent.name == "bin":
        # A script that a Python environment installed needs that environment's interpreter.
        if (real.parent.parent / "pyvenv.cfg").is_file() and (python := real.with_name("python")).is_symlink():
            return real, installed(python)[1]
        needs += [folder for folder in [real.parent.parent / "lib"] if folder.is_dir()]
    # An environment's interpreter is a link, and finds its packages by where the link is.
    if not (program.parent.parent / "pyvenv.cfg").is_file():
        return real, needs
    link = program
    while link.is_symlink():
        link = link.parent.resolve() / link.readlink()
        needs.append(Path(os.path.normpath(link)))
    return program, [program.parent.parent, *needs]


def read_only_mounts(paths: Sequence[Path], workspace: Workspace) -> list[Mount]:
    private = [place.resolve() for place in _private_places(workspace)]
    for path in paths:
        real = path.resolve()
        for place in private:
            if place.is_relative_to(real) or real.is_relative_to(place):
                raise AgentError(f"showing it {path} would expose {place}, which no agent may read")

    def is_shown(path: Path) -> bool:
        if path.is_relative_to(workspace.root) and os.path.lexists(workspace.folder / path.relative_to(workspace.root)):
            return True
        return any(mount.source == mount.target and path.is_relative_to(mount.target) for mount in workspace.mounts)

    return [Mount(path, path) for path in outermost(paths) if not is_shown(path)]


def _private_places(workspace: Workspace) -> Iterable[Path]:
    home = Path.home()
    yield from (state_home(), Path("/proc"), workspace.root / ".git")
    # The repository of a linked work tree is elsewhere.
    yield from (mount.source.parent for mount in workspace.mounts if mount.target.is_relative_to(GIT_OBJECTS))
    yield from (home / name for name in _UNDER_HOME)
    for config in filter(None, [home / ".config", os.environ.get("XDG_CONFIG_HOME")]):
        yield from (Path(config, name) for name in _UNDER_CONFIG)
    yield from (Path(os.environ[name]) for name in _NAMED_BY if os.environ.get(name))
    if database := re.match(r"sqlite[^:]*:///([^?]+)", os.environ.get("CI_RESOLVER_DATABASE_URL", "")):
        yield Path(database[1])
