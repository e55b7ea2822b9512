"""The files of one commit."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ci_resolver.domain.stored import stored_as
from ci_resolver.workspace.git import Git

SUBMODULE_MODE = "160000"
_SYMLINK_MODE = "120000"


@stored_as("Entry")
@dataclass(frozen=True, slots=True)
class Entry:
    mode: str
    object_id: str


def _entries(git: Git, commit: str) -> Mapping[str, Entry]:
    entries = {}
    for record in git.fields("ls-tree", "-r", "-z", "--full-tree", commit):
        about, path = record.split("\t", 1)
        mode, _, object_id = about.split()
        entries[path] = Entry(mode, object_id)
    return entries


_remembered_entries = lru_cache(maxsize=4)(_entries)  # a resolution asks for its base and its head again and again


class Tree:
    def __init__(self, git: Git, commit: str) -> None:
        self._git = git
        self.commit = commit
        self._texts: dict[str, str | None] = {}

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        is_immutable = re.fullmatch("[0-9a-f]{40,64}", self.commit)
        return (_remembered_entries if is_immutable else _entries)(self._git, self.commit)

    @property
    def paths(self) -> Collection[str]:
        return self.entries.keys()

    @property
    def submodules(self) -> dict[str, str]:
        return {path: entry.object_id for path, entry in self.entries.items() if entry.mode == SUBMODULE_MODE}

    def read(self, path: str) -> str | None:
        if path not in self._texts:
            data = self.read_bytes(path)
            self._texts[path] = None if data is None else data.decode("utf-8-sig", errors="replace")
        return self._texts[path]

    def read_bytes(self, path: str) -> bytes | None:
        entry = self.entries.get(path)
        if entry is None or entry.mode == SUBMODULE_MODE:
            return None
        if entry.mode != _SYMLINK_MODE:
            return self._git.raw("cat-file", "blob", entry.object_id)
        request = f"{self.commit}:{path}\n".encode(errors="surrogateescape")
        kind, _, content = self._git.raw(
            "cat-file", "--batch=%(objecttype)", "--follow-symlinks", stdin=request
        ).partition(b"\n")
        return content[:-1] if kind == b"blob" else None
