"""Finding the real programs that tests run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

NODE_MODULES = Path(__file__).parent / "node_tools" / "node_modules"
QUICK_START = str(Path(__file__).parent / "quick_start")
GO_CACHE = Path(__file__).parents[1] / ".cache" / "go"  # compiling the standard library takes half a minute
PATH = os.pathsep.join([str(Path(sys.executable).parent), str(NODE_MODULES / ".bin"), os.environ["PATH"]])


def need(program):
    """The program's path. Without it a test skips, except in CI, where it fails."""
    found = shutil.which(program, path=PATH)
    if found is None:
        absent(f"{program} is not installed")
    if program == "go" and _go_minor_version(found) < 24:
        absent("go is older than 1.24")
    return found


def _go_minor_version(go):
    return int(re.search(r"go1\.(\d+)", subprocess.check_output([go, "version"], text=True))[1])


def absent(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
