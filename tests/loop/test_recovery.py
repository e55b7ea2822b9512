"""Being killed, running twice at once, and a ledger that cannot be written."""

import json
import signal
import sqlite3
import subprocess
import sys
import time

import psutil
import pytest

from ci_resolver.domain.errors import OutsideError
from ci_resolver.ledger.database import open_database
from tests.agents.shop import agent
from tests.repos import COMMAND, attempts

pytestmark = pytest.mark.slow

# Forks a command for each life, to spare the start-ups. Each is killed at the first boundary that none has died at:
# before and after each write to the ledger.
KILLER = """
import os, signal, sys
from pathlib import Path
import ci_resolver.commands.resolve_checkout
from ci_resolver.cli import main
from ci_resolver.ledger.store import Ledger

deaths = Path(sys.argv.pop(1))

def die_once(*place):
    if f"{place}\\n" not in deaths.read_text():
        deaths.write_text(f"{deaths.read_text()}{place}\\n")
        os.kill(os.getpid(), signal.SIGKILL)

def watched(name, write):
    def wrapper(self, resolution, *arguments):
        now = self.load(getattr(resolution, "id", resolution))
        place = name, len(now.evidence), len(now.entries), now.fix is None
        if name not in ("record_evidence", "record_entry"):  # there, the step in flight is rightly taken again
            die_once("before", *place)
        result = write(self, resolution, *arguments)
        if name != "finish":
            die_once("after", *place)
        return result
    return wrapper

for name in ("record_evidence", "record_entry", "record_fix", "file_issues", "finish"):
    setattr(Ledger, name, watched(name, getattr(Ledger, name)))
while child := os.fork():
    if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        sys.exit()
main()
"""


def counted(folder, name, run):
    script = f"echo >> '{folder}/runs'; {run}"
    return f"[[checks]]\nname = '{name}'\nrun = {json.dumps(script)}\n"


@pytest.fixture
def counter(tmp_path):
    (tmp_path / "counter").mkdir()
    return tmp_path / "counter"


def troubled(repo, counter, *more):
    """A failure for a recipe, one for a builder, and one of the base's."""
    checks = [
        counted(counter, "format", "ruff format --check ."),
        counted(counter, "build", "! grep -Hn 'error: broken' b.txt"),
        counted(counter, "old", "echo 'old.c:1:1: error: no'; false"),
    ]
    config = "".join([*checks, f"[sandbox]\nwritable = ['{counter}']\n", *more])
    repo.branch({"ci-resolver.toml": config, "b.txt": "fine\n"}, {"a.py": "X=1\n", "b.txt": "error: broken\n"})


@pytest.mark.usefixtures("sandbox")
def test_killed_at_every_step_boundary(repo, counter, tmp_path):
    builder = f"open('{counter}/builds', 'a').write('x'); write('b.txt', 'mended'); answer(reason='Mended.')"
    troubled(repo, counter, agent("builder", builder))
    (tmp_path / "deaths").touch()
    done = repo.run(sys.executable, "-c", KILLER, tmp_path / "deaths", "resolve", "--apply", "--format=json")
    result, deaths = json.loads(done.stdout), (tmp_path / "deaths").read_text()
    assert deaths.count("record_evidence") == len(result["evidence"])
    assert deaths.count("record_fix") == 4
    assert [each["id"] for each in repo.json("history", schema="history")[0]["resolutions"]] == [result["id"]]
    assert (counter / "runs").read_text().count("\n") == sum(not run["reused"] for run in result["evidence"])
    assert (attempts(result), (counter / "builds").read_text()) == (
        [("recipe", "verified"), ("builder", "verified")],
        "x",
    )
    assert (result["fix"]["applied"], repo.git("rev-list", "--count", "main..", "--all")) == (True, "2")
    assert [issue["created"] for issue in result["issues"]] == [True]
    assert not list(repo.scratch.glob("ci-resolver-*"))


def test_a_check_that_a_kill_left_running_is_ended(repo, counter):
    run = f"cd '{counter}'; test -f pid || {{ echo $$ > new; mv new pid; exec sleep 600; }}"
    repo.branch({"ci-resolver.toml": counted(counter, "a", run) + "[sandbox]\nenabled = false"}, {"a": ""})
    with subprocess.Popen([COMMAND, "resolve"], cwd=repo.root, env=repo.env, stderr=subprocess.DEVNULL) as first:
        while not (counter / "pid").exists():
            assert first.poll() is None
            time.sleep(0.02)
        left = psutil.Process(int((counter / "pid").read_text()))
        first.send_signal(signal.SIGKILL)
    assert repo.resolve()["gate"]["satisfied"]
    assert not left.is_running() or left.status() == psutil.STATUS_ZOMBIE


def test_commands_at_once_share_nothing_but_the_ledger(repo, counter, tmp_path):
    troubled(repo, counter)
    repo.git("worktree", "add", "-b", "other", str(tmp_path / "other"), "main")
    command = [COMMAND, "resolve", "--format=json"]
    started = [
        subprocess.Popen(command, cwd=folder, env=repo.env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        for folder in (repo.root, repo.root, tmp_path / "other")
    ]
    results = [json.loads(process.communicate()[0]) for process in started]
    assert [result["change"]["name"] for result in results] == ["feature", "feature", "other"]
    assert sorted(result["attempts"][0]["reused"] for result in results[:2]) == [False, True]
    assert results[0]["fix"] == results[1]["fix"]


def test_a_locked_ledger_is_a_clear_error(repo, counter, tmp_path, monkeypatch):
    troubled(repo, counter)
    first = repo.resolve_here()
    monkeypatch.setattr("ci_resolver.ledger.database._BUSY_SECONDS", 0)
    open_database(tmp_path / "state").dispose()  # its open connections would still wait
    other = sqlite3.connect(tmp_path / "state" / "ledger.db", isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(OutsideError, match="locked"):
        repo.resolve_here()
    other.close()
    assert repo.json("show", schema="resolution")[0] == first


def test_a_full_disk_is_a_clear_error_that_loses_nothing(repo, counter, sandbox, tmp_path):
    troubled(repo, counter)
    repo.hide("bwrap")
    script = """
        "$0" history >/dev/null
        free=$(df -k --output=avail "$CI_RESOLVER_HOME" | tail -1)
        head -c $(( (free - 120) * 1024 )) /dev/zero > "$CI_RESOLVER_HOME/fill"
        "$0" resolve; echo "status $?" >&2
        rm "$CI_RESOLVER_HOME/fill"
        "$0" resolve >/dev/null; "$0" history --format json
    """
    small = ["--dev-bind", "/", "/", "--size", "4000000", "--tmpfs", str(tmp_path / "state")]
    done = repo.run(sandbox.program, *small, "sh", "-c", script, COMMAND)
    assert "disk is full\nstatus 4" in done.stderr
    assert [each["state"] for each in json.loads(done.stdout)["resolutions"]] == ["finished"]
