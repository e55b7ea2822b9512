import os
import shutil

import pytest

from ci_resolver.ledger.database import open_database
from ci_resolver.workspace.sandbox import NoSandbox, find_sandbox
from tests.postgres import find_programs, running_postgres
from tests.repos import Repo
from tests.tools import absent


@pytest.fixture(scope="session")
def empty_ledger(tmp_path_factory):
    """Copied, so that each test does not load Alembic and migrate."""
    home = tmp_path_factory.mktemp("ledger")
    open_database(home).dispose()
    return home / "ledger.db"


@pytest.fixture
def few_repeats(monkeypatch):
    """For tests of what follows attribution: a quick check is repeated only as often as a slower one."""
    monkeypatch.setattr("ci_resolver.policy.evidence.experiments.QUICK_SECONDS", 0)


@pytest.fixture
def repo(request, tmp_path, empty_ledger):
    made = Repo(tmp_path / "my project", tmp_path / "state").init()
    made.starts_the_command = request.path.parent.name == "release"
    if request.path.parent.name not in ("release", "replay", "upgrades"):
        (tmp_path / "state").mkdir(exist_ok=True)
        if not (tmp_path / "state" / "ledger.db").exists():
            shutil.copy(empty_ledger, tmp_path / "state")
    return made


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


@pytest.fixture(scope="session")
def postgres():
    with running_postgres(find_programs() or absent("PostgreSQL is not installed")) as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def any_database(request, tmp_path, monkeypatch):
    """An empty ledger for this process. Gives the variables that lead another process to it."""
    env = {"CI_RESOLVER_HOME": str(tmp_path / "state"), "CI_RESOLVER_DATABASE_URL": ""}
    if request.param == "postgresql":
        env["CI_RESOLVER_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    return env


def pytest_configure():
    """Node reads these certificates at every start, which can triple it. The tests' servers speak plain HTTP."""
    os.environ.pop("NODE_EXTRA_CA_CERTS", None)


def pytest_xdist_auto_num_workers():
    """Many tests wait for a server or a time limit."""
    return (os.cpu_count() or 1) + 1


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("scenarios") and not item.get_closest_marker("always"):
            item.add_marker("slow")
    # Idle workers take tests from the end, and each would build the browser's site again.
    items.sort(key=lambda item: item.path.name != "test_browser.py")
