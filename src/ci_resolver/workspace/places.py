"""The folders behind workspaces. Each is used again, since writing out a large tree takes longer than many checks."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from threading import Lock

from ci_resolver.workspace.caches import Caches
from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.git import GitError
from ci_resolver.workspace.leftovers import remove
from ci_resolver.workspace.populate import Borrowed, populate, work_tree

_WORTH_REUSING = 2000  # files


class Places:
    def __init__(self, checkout: Checkout, scratch: Path, caches: Caches, *, sandboxed: bool) -> None:
        self._caches = caches
        self._checkout, self._scratch, self._sandboxed = checkout, scratch, sandboxed
        self._busy: set[Path] = set()
        self._choosing = Lock()
        self._last_use: dict[str, tuple[str, float]] = {}
        self._varying: dict[str, set[str]] = {}

    @contextmanager
    def holding(self, commit: str, cache: str, *, is_trusted: bool) -> Iterator[tuple[Path, list[Borrowed]]]:
        """A folder with nothing but the commit in it. Two levels up are an empty `tmp` and `home`."""
        with self._choosing:
            place = next(each for n in count() if (each := self._scratch / f"run{n or ''}") not in self._busy)
            self._busy.add(place)
        folder = place / "work" / self._checkout.root.name
        try:
            self._clear(place, folder)
            borrowed = populate(self._checkout, commit, folder, place / "written", sandboxed=self._sandboxed)
            if cache:
                self._date(folder, commit, cache, to_the_second=self._caches.goes_by_seconds(cache))
            yield folder, borrowed
        finally:
            if not is_trusted:  # it could alter a file, and set back its time
                remove(place / "written")
            with self._choosing:
                self._busy.remove(place)

    def _clear(self, place: Path, folder: Path) -> None:
        """Our own index says what was written. The workspace's `.git` may have been altered, and is thrown away."""
        is_reused = False
        if (place / "written").exists() and not (folder / ".gitmodules").exists():
            git = work_tree(self._checkout, folder, place / "written")
            with suppress(GitError, OSError):
                if len(git.fields("ls-files", "-z")) >= _WORTH_REUSING:
                    remove(folder / ".git")
                    git.raw("clean", "-ffdxq")
                    is_reused = True
        for name in ("tmp", "home", "index") if is_reused else ("",):
            remove(place / name)
        for made in (folder, place / "tmp", place / "home"):
            made.mkdir(parents=True, exist_ok=True)

    def _date(self, folder: Path, commit: str, cache: str, *, to_the_second: bool) -> None:
        """Build tools go by files' times, so a file that may differ from what they have cached must look new."""
        earlier, when = self._last_use.get(cache, (commit, 0.0))
        varying = self._varying.setdefault(cache, set())
        if earlier != commit:
            varying.update(self._checkout.git.changed_paths(earlier, commit))
            time.sleep(max(0, int(when) + 1.01 - time.time()) * to_the_second)
        for path in varying:
            with suppress(OSError):
                os.utime(folder / path, follow_symlinks=False)
        self._last_use[cache] = commit, time.time()
