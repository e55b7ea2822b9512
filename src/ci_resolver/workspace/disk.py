"""Naming the disk that has filled up."""

import os
import tempfile
from pathlib import Path

# Not zero: a command that fails gives a little back.
_FEW_BYTES = 1024 * 1024
_FEW_FILES = 16


def is_full(folder: Path) -> bool:
    try:
        disk = os.statvfs(folder)
    except OSError:
        return False
    has_no_inodes = disk.f_files > 0 and disk.f_favail < _FEW_FILES
    return disk.f_bavail * disk.f_frsize < _FEW_BYTES or has_no_inodes


def no_room_for(path: Path | None) -> str:
    """None where the system does not say what it was writing."""
    temporary = Path(tempfile.gettempdir()).resolve()
    if path is None:
        return f"a disk is full; free some space in the temporary folder {temporary}, or where the output and state go"
    if path.resolve().is_relative_to(temporary):
        return f"the temporary folder {temporary} is full; free some space, or set TMPDIR to a folder that has more"
    return f"the disk that holds {path} is full; free some space"
