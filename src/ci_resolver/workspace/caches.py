"""Folders that outlast a run, so that tools need not download or build everything each time."""

import fcntl
from contextlib import ExitStack
from pathlib import Path
from threading import Lock

from ci_resolver.domain.digests import digest
from ci_resolver.workspace.sandbox import Access, Mount

_SHOWN_AT = Path("/.ci-resolver/cache")
# Downloads are safe to share. Each of the others is checked against the workspace by the tool that keeps it.
_SHARED = {"UV_CACHE_DIR": "uv", "PIP_CACHE_DIR": "pip", "npm_config_cache": "npm"}
_BY_CHECK = {"TOX_WORK_DIR": "tox", "MYPY_CACHE_DIR": "mypy", "CARGO_TARGET_DIR": "cargo", "HATCH_DATA_DIR": "hatch"}


def caches_of(home: Path, repository: str) -> Path:
    return home / "caches" / digest(repository)


class Caches:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._locks, self._held, self._choosing = ExitStack(), dict[str, bool](), Lock()

    def close(self) -> None:
        self._locks.close()

    def provide(self, name: str, access: Access | None, *, nox: Path | None) -> tuple[list[Mount], dict[str, str]]:
        """The mounts and variables for one check. `access` is None without a sandbox."""
        own = f"checks/{digest(name)}"
        places = {variable: f"downloads/{tool}" for variable, tool in _SHARED.items()} if access else {}
        folders = ["downloads"]
        if self._claim(own):
            places |= {variable: f"{own}/{tool}" for variable, tool in _BY_CHECK.items()}
            folders.append(own)
        mounts = [Mount(self.folder / each, _SHOWN_AT / each, access) for each in folders if access]
        if nox and access and own in folders:  # it has no variable for this
            mounts.append(Mount(self.folder / f"{own}-nox", nox, access))
        for mount in mounts:
            mount.source.mkdir(parents=True, exist_ok=True)
        return mounts, {name: str((_SHOWN_AT if access else self.folder) / place) for name, place in places.items()}

    def goes_by_seconds(self, name: str) -> bool:
        """mypy takes a file for unchanged if its size is, and its time to the second."""
        return (self.folder / "checks" / digest(name) / "mypy").exists()

    def _claim(self, name: str) -> bool:
        """Build tools go by files' times, which two resolutions at once would confuse."""
        with self._choosing:
            if name not in self._held:
                (self.folder / name).mkdir(parents=True, exist_ok=True)
                lock = self._locks.enter_context((self.folder / f"{name}.lock").open("w"))
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    self._held[name] = True
                except BlockingIOError:
                    self._held[name] = False
            return self._held[name]
