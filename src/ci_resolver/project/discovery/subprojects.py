"""Projects below the root of a repository that has no CI to say how they are checked."""

import re
from collections.abc import Collection

from ci_resolver.domain.files import Files
from ci_resolver.project.manifests import Project

_NESTED_MANIFEST = re.compile(
    r"(?!docs?/|examples?/|tests?/|vendor/|\.)([^/]+(?:/[^/]+)?)/(go\.mod|Cargo\.toml|package\.json|pyproject\.toml)"
)


def subprojects(project: Project, *, root_is_checked: bool) -> dict[str, Project]:
    """Those that the Change touches, or all if it touches none. The root's checks cover those of its own kind."""
    found = {
        match[1]
        for path in project.paths
        if (match := _NESTED_MANIFEST.fullmatch(path)) and not (root_is_checked and match[2] in project.paths)
    }
    touched = {folder for folder in found if any(path.startswith(f"{folder}/") for path in project.machine.changed)}
    return {folder: Project(_Below(project.files, folder), project.machine) for folder in sorted(touched or found)}


class _Below:
    def __init__(self, files: Files, folder: str) -> None:
        self._files, self._prefix = files, f"{folder}/"

    @property
    def paths(self) -> Collection[str]:
        return [path.removeprefix(self._prefix) for path in self._files.paths if path.startswith(self._prefix)]

    def read(self, path: str) -> str | None:
        return self._files.read(self._prefix + path)
