"""Keeping what an agent may not read out of its workspace."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ci_resolver.agents.backends.permissions import denied_read, limits_reading
from ci_resolver.settings.agents import AgentSettings
from ci_resolver.workspace.populate import GIT_OBJECTS
from ci_resolver.workspace.sandbox import Mount
from ci_resolver.workspace.workspaces import Workspace


@contextmanager
def unreadable_hidden(settings: AgentSettings, workspace: Workspace) -> Iterator[Workspace]:
    """The files are moved away, and put back afterwards: one that was only covered could be renamed into view."""
    if not limits_reading(settings):
        yield workspace
        return
    folder = workspace.folder.resolve()
    hidden = [folder / path for path in files_under(folder) if denied_read(settings, path)]
    mounts = [mount for mount in workspace.mounts if not _reveals(settings, mount, workspace.root)]
    with tempfile.TemporaryDirectory(dir=folder.parent) as store:
        for number, path in enumerate(hidden):
            path.rename(Path(store, str(number)))
        try:
            yield replace(workspace, mounts=mounts)
        finally:
            for number, path in enumerate(hidden):
                # Where the agent has put something in its way, the diff shows that as an edit of a denied path.
                with suppress(OSError):
                    if os.path.realpath(path.parent) == str(path.parent) and not os.path.lexists(path):
                        path.parent.mkdir(parents=True, exist_ok=True)
                        Path(store, str(number)).rename(path)


def files_under(folder: Path) -> Iterator[str]:
    """Relative paths, in order. A link counts as a file, and is not followed."""
    waiting = [""]
    while waiting:
        parent = waiting.pop()
        with suppress(OSError), os.scandir(folder / parent) as listing:
            entries = sorted((entry for entry in listing if entry.name != ".git"), key=lambda entry: entry.name)
            yield from (parent + entry.name for entry in entries if not entry.is_dir(follow_symlinks=False))
            waiting += [f"{parent}{entry.name}/" for entry in reversed(entries) if entry.is_dir(follow_symlinks=False)]


def _reveals(settings: AgentSettings, mount: Mount, root: Path) -> bool:
    if mount.target.is_relative_to(GIT_OBJECTS):  # `git show` would print any file, of any commit
        return True
    if root not in mount.target.parents:
        return False
    inside = mount.target.relative_to(root)
    return denied_read(settings, str(inside / "*" if mount.source.is_dir() else inside))
