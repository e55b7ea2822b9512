"""Holding a refreshed lock file to its promise: it upgrades nothing, and names no mirror."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ci_resolver.domain.files import Files
from ci_resolver.recipes.locks.formats import read_lock
from ci_resolver.recipes.locks.moves import unforced_move

_HOST = r"https?://(?:[^/\s\"@]*@)?([^/\s\"']+)"
_DOWNLOAD = re.compile(rf'(?:"resolved": "|\b(?:registry|url) = "|\bsource = "(?:registry|sparse)\+){_HOST}')
_NPM_TARBALL = re.compile(rf'^[ \t]*"resolved": "{_HOST}[^"\n]*/-/[^"\n]*",\r?\n'.encode(), re.MULTILINE)
_NAMES_SOURCES = ("pyproject.toml", "uv.toml", "package.json", ".npmrc", "Cargo.toml", "config.toml")


@dataclass(frozen=True)
class Refresh:
    name: str
    folder: str
    before: Files
    variables: Mapping[str, str]
    graph: str  # what the tool says of who requires what

    @property
    def path(self) -> str:
        return posixpath.normpath(posixpath.join(self.folder, self.name))

    def leave_out_mirror(self, root: Path) -> None:
        """npm needs no address for a package of the registry, so a mirror's can simply go."""
        file = root / self.path
        if self.name == "package-lock.json" and file.is_file() and file.resolve() == file:
            data = file.read_bytes()
            mirrors = self._mirrors(data.decode(errors="replace"))
            file.write_bytes(
                _NPM_TARBALL.sub(lambda m: b"" if m[1].decode(errors="replace") in mirrors else m[0], data)
            )

    def objection(self, after: Files) -> str | None:
        if mirrors := self._mirrors(after.read(self.path) or ""):
            return f"it wrote the address of {min(mirrors)} into {self.path}, and the project does not use that host"
        try:
            move = unforced_move(read_lock(self.before, self.path, ""), read_lock(after, self.path, self.graph))
        except (ValueError, KeyError, TypeError, AttributeError):
            return f"{self.path} could not be read, so it may hold an upgrade"
        return move and f"it moved {move}, which the Change does not call for"

    def _mirrors(self, lock: str) -> set[str]:
        used = set(_DOWNLOAD.findall(self.before.read(self.path) or ""))
        new = set(_DOWNLOAD.findall(lock)) - used
        if not used:  # the first package from a registry brings that registry's address with it
            new &= set(re.findall(_HOST, " ".join(self.variables.values())))
        settings = (path for path in self.before.paths if new and posixpath.basename(path) in _NAMES_SOURCES)
        return new - {host for path in settings for host in re.findall(_HOST, self.before.read(path) or "")}
