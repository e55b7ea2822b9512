"""No check runs twice without a reason, and no pass erases a failure."""

import json

import pytest

from tests.repos import attempts, owners, reasons, triggers

pytestmark = pytest.mark.scenarios

DNS = "echo 'curl: (6) Could not resolve host: example.com'; exit 6"


def check(name, run, *paths):
    return f"[[checks]]\nname = {json.dumps(name)}\nrun = {json.dumps(run)}\npaths = {json.dumps(paths)}\n"


def ran(result, side="head"):
    return {
        e["check"]: e["why"]
        for e in result["evidence"]
        if (e["side"], e["purpose"], e["reused"]) == (side, "required", False)
    }


@pytest.fixture
def scoped(repo):
    checks = "".join(check(name, f"grep -q ok {name}/state", f"{name}/") for name in "abc")
    repo.branch({"ci-resolver.toml": checks} | {f"{name}/state": "ok" for name in "abc"}, {"c/state": "bad"})
    assert list(ran(repo.resolve_here())) == ["a", "b", "c"]
    return repo


@pytest.fixture
def switch(repo, tmp_path):
    """A folder that checks can write to, and that is none of their inputs."""
    folder = tmp_path / "switch"
    folder.mkdir()
    return folder, f"[sandbox]\nwritable = [{json.dumps(str(folder))}]\n"


def test_a_correction_runs_what_failed_and_then_what_it_touched(scoped):
    scoped.commit({"c/state": "ok now", "a/more": ""})
    result = scoped.resolve_here()
    assert list(ran(result).items()) == [("c", "it failed last time"), ("a", "a/more changed")]
    assert result["gate"]["satisfied"]
    assert "b on your Change: passed; reused, as its inputs are as they were" in scoped.cli("show").stdout
    assert (ran(scoped.resolve_here()), len(ran(scoped.resolve_here(fresh=True)))) == ({}, 3)


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("c/uv.lock", "lock file"),
        ("Makefile", "build file"),
        (".github/workflows/x.yml", "CI file"),
        ("d", "no check claims"),
    ],
)
def test_broadening_records_its_reason(scoped, path, why):
    scoped.commit({path: ""})
    assert why in ran(scoped.resolve_here())["a"]


def test_a_new_base_broadens(scoped):
    scoped.git("switch", "main")
    scoped.commit({"b/more": ""})
    scoped.git("rebase", "main", "feature")
    assert ran(scoped.resolve_here())["a"] == "broadened: the base is new"


def test_a_new_version_of_a_tool_or_a_new_commit_message_is_a_new_input(repo, tmp_path):
    tool = tmp_path / "tools" / "judge"
    tool.parent.mkdir()
    tool.write_text("#!/bin/sh\n")
    tool.chmod(0o755)
    repo.env["PATH"] = f"{tool.parent}:{repo.env['PATH']}"
    repo.branch(
        {"ci-resolver.toml": check("tool", "judge") + check("message", "git log -1 | grep -q Change")}, {"a": ""}
    )
    assert repo.resolve_here()["gate"]["satisfied"]
    tool.write_text("#!/bin/sh\nexit 1\n")
    repo.git("commit", "--amend", "--message", "wip")
    assert {failure["check"] for failure in repo.resolve_here()["failures"]} == {"tool", "message"}


@pytest.mark.always
def test_a_fix_is_verified_by_the_checks_that_it_touches(repo):
    checks = check("docs", "test -f docs/a", "docs/") + check("format", "ruff format --check .", "*.py")
    repo.branch({"ci-resolver.toml": checks, "docs/a": ""}, {"a.py": "X=1\n"})
    assert list(ran(repo.resolve_here(apply=True), "fix")) == ["format"]
    assert ran(repo.resolve_here()) == {}


def test_in_a_slow_check_the_failing_tests_run_first(repo, monkeypatch):
    monkeypatch.setattr("ci_resolver.policy.evidence.experiments.SLOW_SECONDS", 0)
    tests = "import a\ndef test_one(): assert a.X == 1\ndef test_b(): pass\n"
    repo.branch(
        {"ci-resolver.toml": check("tests", "python -m pytest -q"), "test_a.py": tests, "a.py": "X = 1"},
        {"a.py": "X = 2"},
    )
    repo.resolve_here()
    repo.commit({"a.py": "X = 2 - 1"})
    first, whole = repo.resolve_here()["evidence"][:2]
    assert (first["purpose"], whole["purpose"]) == ("experiment", "required")
    assert "1 passed, 1 deselected" in repo.cli("show", "--log", first["id"]).stdout


def flaky(repo, switch, name):
    folder, sandbox = switch
    test = f"import os\ndef test_a(): assert not os.path.exists({str(folder / 'on')!r})\n"
    if not (repo.root / "test_a.py").exists():
        repo.commit({"ci-resolver.toml": check("tests", "python -m pytest -q") + sandbox, "test_a.py": test})
    repo.git("switch", "--create", name, "main")
    repo.commit({"README.md": name})
    (folder / "on").touch()
    repo.resolve_here()
    (folder / "on").unlink()
    return repo.resolve_here()


def test_a_flake_blocks_however_often_it_passes_until_a_person_accepts_it(repo, switch):
    for result in (flaky(repo, switch, "one"), repo.resolve_here()):
        assert (owners(result), reasons(result), triggers(result)) == (["flake"], ["flake"], ["flake"])
    repo.answer("approve", result["attention"][0])
    shown, _ = repo.json("show", result["id"], schema="resolution")
    assert (shown["gate"]["satisfied"], shown["timeline"][-1]["kind"]) == (True, "answer")
    assert repo.resolve_here()["gate"]["satisfied"]
    later = [flaky(repo, switch, name) for name in ("two", "three")]
    assert [triggers(each) for each in later] == [["flake"], ["repeated-flake"]]
    assert [each["attention"][0]["asks"] for each in later] == ["quarantine"] * 2


def test_after_the_environment_failed_a_pass_is_a_recovery(repo, switch):
    folder, sandbox = switch
    repo.branch({"ci-resolver.toml": check("a", f"test -f '{folder}/up' || {{ {DNS}; }}") + sandbox}, {"a": ""})
    down = repo.resolve_here()
    assert (owners(down), down["attempts"], triggers(down)) == (["environment"], [], ["infrastructure"])
    (folder / "up").touch()
    up = repo.resolve_here()
    assert (up["gate"]["satisfied"], ran(up)) == (True, {"a": "the environment failed it last time"})


RERUN = "[rerun]\nenabled = true\nbackoff = 0.1\n"


def test_a_rerun_recovers_from_a_retryable_failure(repo, switch):
    folder, sandbox = switch
    once = f"test -f '{folder}/up' || {{ touch '{folder}/up'; {DNS}; }}"
    repo.branch({"ci-resolver.toml": check("a", once) + sandbox + RERUN}, {"a": ""})
    result = repo.resolve_here()
    assert (result["gate"]["satisfied"], attempts(result)) == (True, [("rerun", "verified")])
    assert [failure["recovered"] for failure in result["failures"]] == [True]


@pytest.mark.always
def test_reruns_have_a_budget_for_each_commit(repo):
    repo.branch({"ci-resolver.toml": check("a", DNS) + RERUN}, {"a": ""})
    assert [attempts(repo.resolve_here()) for _ in range(2)] == [[("rerun", "failed")] * 2, []]


WORKFLOW = """
on: pull_request
jobs:
  test:
    steps: [{run: make test}]
  ship:
    needs: test
    environment: production
    steps: [{run: ./ship}]
"""


@pytest.mark.parametrize(
    ("files", "why"),
    [
        pytest.param({"ci-resolver.toml": "".join(check(name, DNS) for name in "abc")}, "outage", id="outage"),
        pytest.param({"ci-resolver.toml": check("conformance", DNS)}, "deploys", id="conformance"),
        pytest.param(
            {".github/workflows/ci.yml": WORKFLOW, "Makefile": f"test:\n\t@{DNS}\n"}, "deploys", id="upstream"
        ),
    ],
)
def test_what_is_never_rerun(repo, files, why):
    repo.branch(files | {"ci-resolver.toml": files.get("ci-resolver.toml", "") + RERUN}, {"a": ""})
    result = repo.resolve_here()
    assert (result["attempts"], why in result["failures"][0]["reason"]) == ([], True)


PUSHES = "on: push\njobs:\n  a:\n    steps: [{run: 'true'}]\n"
TEST = "from shop import fee\n\n\ndef test_a():\n    assert fee(1) == 2\n"


@pytest.mark.parametrize(
    ("head", "on", "off", "trigger"),
    [
        (
            {".github/workflows/a.yml": "permissions: {contents: write}\n" + PUSHES},
            "",
            "privilege = false",
            "privilege",
        ),
        ({".github/workflows/a.yml": "env: {A: '${{ secrets.A }}'}\n" + PUSHES}, "", "privilege = false", "privilege"),
        ({"core/a.py": ""}, "architecture = ['core/']", "", "architecture"),
        ({"test_a.py": TEST.replace("== 2", "== 3")}, "tests_modified = true", "", "tests"),
    ],
)
def test_a_trigger_asks_a_person_unless_it_is_off(repo, tmp_path, head, on, off, trigger):
    repo.branch({".github/workflows/a.yml": PUSHES, "test_a.py": TEST}, head)
    for setting, expected in ((on, [trigger]), (off, [])):
        (tmp_path / "settings.toml").write_text(check("a", "true") + f"[attention]\n{setting}")
        result = repo.resolve_here(config=tmp_path / "settings.toml")
        assert (triggers(result), result["gate"]["satisfied"]) == (expected, not expected)


def test_a_security_finding_halts_and_goes_to_its_owner(repo):
    rule = "[[rules]]\nid = 'scan'\nclass = 'security'\npattern = 'unsafe thing'\n"
    rule += "[attention.owners]\nsecurity = '@shop/security'\n"
    fix = "[[recipes]]\nid = 'hide'\nchecks = ['scan']\npaths = ['a']\nrun = 'rm a'\n"
    repo.branch({"ci-resolver.toml": check("scan", "! cat a") + rule + fix}, {"a": "unsafe thing"})
    result = repo.resolve_here()
    assert (result["attempts"], result["failures"][0]["halted"]) == ([], True)
    assert [(item["trigger"], item["owner"]) for item in result["attention"]] == [("security", "@shop/security")]
