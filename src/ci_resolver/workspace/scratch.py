"""A scratch folder that the next command clears away if this one is killed."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ci_resolver.workspace.leftovers import remove
from ci_resolver.workspace.process import kill_working_in

_PREFIX = "ci-resolver-work-"
_IN_USE = "in-use"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    for other in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_IN_USE}"):
        with suppress(OSError), other.open() as lock:  # its lock is held for as long as its command lives
            if other.parent.lstat().st_uid == os.getuid() and not other.parent.is_symlink():
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                kill_working_in(other.parent.resolve())
                remove(other.parent)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    with (folder / "starting").open("w") as held:
        try:
            fcntl.flock(held, fcntl.LOCK_EX)
            (folder / "starting").rename(folder / _IN_USE)
            yield folder
        finally:
            remove(folder)
