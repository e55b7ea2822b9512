import pytest

from ci_resolver.workspace.sandbox import NoSandbox, find_sandbox
from tests.repos import Repo
from tests.tools import absent


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "my project", tmp_path / "state").init()


@pytest.fixture
def sandbox():
    found = find_sandbox()
    if isinstance(found, NoSandbox):
        absent(found.reason)
    return found


@pytest.fixture(params=["overlay", "old-bubblewrap", "no-sandbox"])
def any_isolation(request, repo, tmp_path):
    """Each way that a machine can run checks."""
    if request.param == "no-sandbox":
        repo.hide("bwrap")
        return request.param
    found = request.getfixturevalue("sandbox")
    if request.param == "old-bubblewrap":
        wrapper = tmp_path / "old" / "bwrap"
        wrapper.parent.mkdir()
        wrapper.write_text(f'#!/bin/sh\ncase "$*" in *--overlay-src*) exit 1;; esac\nexec {found.program} "$@"\n')
        wrapper.chmod(0o755)
        repo.env["PATH"] = f"{wrapper.parent}:{repo.env['PATH']}"
    return request.param
