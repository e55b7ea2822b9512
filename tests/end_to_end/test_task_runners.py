"""The real tools, asked what they would run and then run."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.project.discovery.repository import workflow
from tests.repos import owners
from tests.tools import absent, need

pytestmark = pytest.mark.slow

TOOLS = Path(__file__).parents[1] / "python_tools" / ".venv" / "bin"
PYTEST = f"{sys.executable} -m pytest"
CART = {
    "cart.py": "def total():\n    return 3\n",
    "test_cart.py": "from cart import total\n\n\ndef test_total():\n    assert total() == 3\n",
}
BUG = {"cart.py": "def total():\n    return 4\n"}
RUNNERS = {
    "tox -e py38": {
        "tox.ini": f"[testenv]\nskip_install = true\nallowlist_externals = *\n"
        f"pass_env = PYTEST_D*\ncommands = {PYTEST}\n  LAST\n"
    },
    "nox -s tests": {
        "noxfile.py": f"import nox\n@nox.session(python=False)\ndef tests(session):\n"
        f"    session.run(*[{sys.executable!r}], '-m', 'pytest')\n    session.run(WORDS)\n"
    },
    "just test": {"justfile": f"tool := '{PYTEST}'\ntest:\n    {{{{tool}}}}\n    LAST\n"},
    "task test": {"Taskfile.yml": f"version: '3'\ntasks:\n  test:\n    cmds: ['{PYTEST}', 'LAST']\n"},
    "make test": {"Makefile": f"test:\n\t$(firstword {sys.executable} x) -m pytest\n\tLAST\n"},
}


@pytest.fixture
def tools(repo, sandbox):
    if not shutil.which("tox", path=TOOLS):
        absent("the tools of tests/python_tools are not installed")
    repo.env["PATH"] += os.pathsep + str(TOOLS)


def project(run, last):
    words = ", ".join(map(repr, last.split()))
    return (
        CART
        | workflow(run)
        | {path: text.replace("LAST", last).replace("WORDS", words) for path, text in RUNNERS[run].items()}
    )


@pytest.mark.parametrize("run", RUNNERS)
def test_a_runners_tests_find_the_bug(repo, tools, run):
    repo.branch(project(run, "echo done"), BUG)
    result = repo.resolve()
    (check,) = result["checks"]
    assert (check["steps"][0]["run"].split()[0], result["unchecked"]) == (run.split()[0], [])
    assert (owners(result), result["failures"][0]["tests"]) == (["code"], ["test_cart.py::test_total"])
    assert result["failures"][0]["defect"]["reproduce"] == "python -m pytest test_cart.py::test_total"


@pytest.mark.parametrize("run", RUNNERS)
def test_a_runner_that_would_publish_is_not_started(repo, tools, run):
    repo.branch(project(run, "git push"), BUG)
    steps = [step["run"] for check in repo.json("doctor", schema="doctor")[0]["checks"] for step in check["steps"]]
    assert steps and not any(step.startswith(run.split()[0]) or "push" in step for step in steps)


def test_nor_is_one_that_the_change_makes_publish(repo, tools):
    repo.branch(project("tox -e py38", "echo done"), project("tox -e py38", "git push"))
    assert "`git push`, which publishes" in repo.resolve()["failures"][0]["first_error"]["text"]


def test_an_unused_import_that_cis_hooks_refuse_shuts_the_gate(repo, tools):
    hooks = "exclude: ^old/\nrepos:\n- repo: https://example.com/ruff\n  rev: main\n  hooks: [{id: ruff-check}]\n"
    base = (
        CART
        | workflow({"uses": "pre-commit/action@v3"})
        | {".pre-commit-config.yaml": hooks, "old/a.py": "import os\n"}
    )
    repo.branch(base, {"cart.py": "import os\n\n\n" + CART["cart.py"]})
    result = repo.resolve()
    assert [(each["class"], each["first_error"]["path"]) for each in result["failures"]] == [("lint", "cart.py")]
    assert not result["gate"]["satisfied"]


def test_a_job_uses_the_database_that_the_user_points_to(repo, postgres):
    need("psql")
    job = {"services": {"db": {"image": "postgres"}}, "name": "test", "env": {"PGUSER": "ci", "PGDATABASE": "postgres"}}
    repo.branch(workflow("sh query.sh", **job) | {"query.sh": "psql -c 'select 1'\n"}, {"README.md": ""})
    assert owners(repo.resolve()) == ["environment"]
    repo.env["CI_RESOLVER_POSTGRES"] = f"127.0.0.1:{postgres.port}"
    assert repo.resolve()["gate"]["satisfied"]


def test_nodes_suites_are_no_tests_and_its_failing_file_runs_alone(repo):
    need("node")
    suite = "const {describe, it} = require('node:test')\n"
    suite += "describe('NAME', () => it('adds NAME', () => require('assert').equal(VALUE, 3)))\n"
    files = {
        "a.test.js": suite.replace("NAME", "a").replace("VALUE", "require('./n')"),
        "b.test.js": suite.replace("NAME", "b").replace("VALUE", "3"),
    }
    repo.branch(
        files | {"n.js": "module.exports = 3\n", "package.json": json.dumps({"scripts": {"test": "node --test"}})},
        {"README.md": ""},
    )
    assert "accounted for (2)" in repo.cli("resolve").stdout
    repo.commit({"n.js": "module.exports = 4\n"})
    assert repo.resolve()["failures"][0]["defect"]["reproduce"] == "node --test a.test.js"
