import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.recipes.registry import Registry
from tests.tools import absent

PYTHON_TOOLS = Path(__file__).parents[1] / "python_tools" / ".venv" / "bin"


@pytest.fixture
def python_tool(repo):
    """Puts the environment of black, Poetry and the like on the repository's PATH, and finds a program in it."""
    ours, rest = repo.env["PATH"].split(os.pathsep, 1)
    repo.env["PATH"] = os.pathsep.join([ours, str(PYTHON_TOOLS), rest])
    return lambda program: shutil.which(program, path=PYTHON_TOOLS) or absent(f"{program} is not installed")


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def registry(tmp_path):
    folder = tmp_path / "registry"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield Registry(folder, f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
