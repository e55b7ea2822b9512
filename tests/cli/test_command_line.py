import contextlib
import json
import os
import pty
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.repos import COMMAND, Repo, settings

FAILS_AT_HEAD = {"ci-resolver.toml": settings("if [ -s out ]; then cat out; exit 1; fi"), "out": ""}


def not_a_repository(repo):
    repo.root = repo.scratch


def shallow_clone(repo):
    repo.branch({"a": "1"}, {"a": "2"})
    repo.git("clone", "--depth=1", repo.root.as_uri(), str(repo.scratch / "clone"))
    repo.root = repo.scratch / "clone"


@pytest.mark.parametrize(
    ("prepare", "arguments", "code"),
    [
        (not_a_repository, ["resolve"], "not-a-repository"),
        (lambda repo: None, ["resolve"], "no-commits"),
        (lambda repo: repo.commit({}), ["resolve", "--base", "nope"], "unknown-ref"),
        (lambda repo: repo.commit({}), ["resolve", "--base=--help"], "unknown-ref"),
        (shallow_clone, ["resolve"], "shallow-clone"),
        (shallow_clone, ["resolve", "--base", "origin/main"], "shallow-clone"),
        (lambda repo: repo.commit({"ci-resolver.toml": "[[checks"}), ["resolve"], "bad-settings"),
        (lambda repo: repo.commit({}), ["resolve", "--config", "absent.toml"], "bad-settings"),
        (lambda repo: None, ["resolve", "--nope"], "usage"),
        (lambda repo: None, ["show"], "no-history"),
        (lambda repo: None, ["show", "%"], "unknown-id"),
        (lambda repo: None, ["explain", "absent.log"], "bad-source"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(repo, prepare, arguments, code):
    prepare(repo)
    done = repo.cli(*arguments, "--format", "json")
    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (2, code)
    assert len(done.stderr.splitlines()) == 1


def test_an_unusable_state_folder_is_exit_4(repo):
    repo.commit({"file": ""})
    repo.env["CI_RESOLVER_HOME"] = str(repo.root / "file" / "state")
    done = repo.cli("resolve")
    assert (done.returncode, len(done.stderr.splitlines())) == (4, 1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_an_interrupt_leaves_nothing_behind(repo, any_isolation, number):
    repo.branch({"ci-resolver.toml": settings("sleep 300 & sleep 300")}, {"a": ""})
    before = repo.git("for-each-ref"), repo.git("worktree", "list")
    with subprocess.Popen(
        [COMMAND, "resolve"], cwd=repo.root, env=repo.env, stderr=subprocess.PIPE, text=True
    ) as process:
        sleepers = []
        while len(sleepers) < 2 and process.poll() is None:
            time.sleep(0.1)
            with contextlib.suppress(psutil.NoSuchProcess):
                sleepers = [child for child in psutil.Process(process.pid).children(True) if child.name() == "sleep"]
        process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert not psutil.wait_procs(sleepers, timeout=10)[1]
    assert (list(repo.scratch.iterdir()), repo.git("for-each-ref"), repo.git("worktree", "list")) == ([], *before)
    unfinished, _ = repo.json("show", schema="resolution")
    assert (unfinished["verdict"], unfinished["gate"]["satisfied"]) == (None, False)


def test_show_and_history_give_past_resolutions(repo, tmp_path):
    repo.branch(FAILS_AT_HEAD, {"out": "one\nError: it broke\n"})
    red = repo.resolve()
    repo.commit({"out": ""})
    green = repo.resolve()
    assert repo.json("show", red["id"][:8], schema="resolution") == (red, 0)
    assert repo.json("show", schema="resolution") == (green, 0)
    listed, _ = repo.json("history", schema="history")
    assert [item["id"] for item in listed["resolutions"]] == [green["id"], red["id"]]
    assert red["id"] in repo.cli("history").stdout
    assert Repo(tmp_path / "other", tmp_path / "state").init().json("history", schema="history")[0]["resolutions"] == []
    failure = red["failures"][0]
    log = repo.cli("show", "--log", failure["evidence"][0]).stdout
    assert log.split("\n")[failure["first_error"]["line"] - 1] == "Error: it broke"


def test_a_pipe_gets_the_verdict_first_and_a_logs_text_as_text(repo):
    secret = "ghp_" + "a1B2" * 9
    repo.branch(FAILS_AT_HEAD, {"out": f"Error: [bold]x[/] \x1b]0;title\x07\x1b[31m{secret}\n"})
    done = repo.cli("resolve")
    assert done.stdout.startswith("CODE CHANGE NEEDED")
    assert "[bold]x[/]" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
    evidence = repo.json("show", schema="resolution")[0]["evidence"][0]["id"]
    stored = b"".join(path.read_bytes() for path in (repo.root.parent / "state").glob("ledger.db*"))
    assert secret not in done.stdout + repo.cli("show", "--log", evidence).stdout + stored.decode(errors="replace")


def test_no_secret_of_a_checks_own_variables_is_stored_or_shown(repo):
    secret, token = "q7Zw" + "3kP9xT2m", "ghp_" + "a1B2" * 9
    script = 'if [ -s out ]; then cat out; echo "Error: $UPSTREAM was refused in $TOX_ENV of ci-resolver"; exit 1; fi'
    variables = f'env = {{ UPSTREAM = "{secret}", TOX_ENV = "py311", DB_PASSWORD = "resolver" }}'
    repo.branch({"ci-resolver.toml": settings(script, variables)}, {"out": f"{token[:9]}\x1b[1m{token[9:]}\n"})
    result = repo.resolve()
    (failure,) = result["failures"]
    log = repo.cli_here("show", "--log", failure["evidence"][0]).stdout
    stored = b"".join(path.read_bytes() for path in (repo.root.parent / "state").glob("ledger.db*"))
    assert "[REDACTED] was refused in py311 of ci-resolver" in log
    assert "TOX_ENV=py311" in failure["defect"]["reproduce"]
    assert not [each for each in (secret, token[9:]) if each in f"{result}{log}{stored}"]


@pytest.mark.parametrize("no_color", ["", "1"])
@pytest.mark.slow
def test_a_terminal_gets_progress_and_colour_unless_it_asks_for_none(repo, no_color):
    repo.branch({"ci-resolver.toml": settings("sleep 1")}, {"a": ""})
    ours, theirs = pty.openpty()
    env = repo.env | {"TERM": "xterm", "NO_COLOR": no_color}
    shown = b""
    with subprocess.Popen([COMMAND, "resolve"], cwd=repo.root, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"Running tests" in shown
    assert (b"32m" in shown) == (not no_color)


def test_explain_reads_a_file_and_loads_no_database(repo):
    repo.write({"test_a.py": "def test_a():\n    assert 1 == 2\n"})
    repo.write({"build.log": repo.run(sys.executable, "-m", "pytest").stdout})
    (diagnosis,) = repo.json("explain", "build.log", schema="explain")[0]["diagnoses"]
    assert (diagnosis["class"], diagnosis["tests"]) == ("test", ["test_a.py::test_a"])
    done = repo.run(sys.executable, "-X", "importtime", "-m", "ci_resolver", "explain", "build.log")
    assert "assert 1 == 2" in done.stdout
    assert not [name for name in ("sqlalchemy", "sqlite3", "httpx", "pydantic") if name in done.stderr]
