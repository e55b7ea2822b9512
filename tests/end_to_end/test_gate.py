"""Green that was not earned does not satisfy the gate, until a person says so."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from ci_resolver.ledger.answers import answers_in_force
from ci_resolver.ledger.database import open_database
from tests.end_to_end.kits import Node, Python
from tests.repos import reasons, settings
from tests.tools import NODE_MODULES, need

pytestmark = [pytest.mark.usefixtures("few_repeats"), pytest.mark.scenarios]

KIT = Python()
ADD, DOUBLE = ("cart.add(1, 2)", 3), ("cart.double(4)", 8)
HEALTHY = KIT.prepare(None) | KIT.code() | KIT.tests(add=ADD, double=DOUBLE)
SKIPPED = HEALTHY["tests/test_cart.py"].replace("def test_double", "@__import__('pytest').mark.skip\ndef test_double")
SKIPPED = "import pytest\n" + SKIPPED.replace("__import__('pytest')", "pytest")


def kinds(result):
    return [finding["kind"] for finding in result["findings"]]


def answer(repo, verb, result):
    (item,) = result["attention"]
    return repo.json("attention", verb, item["id"], "--reason", "We agreed", schema="answer")[0]


@pytest.mark.always
def test_a_weakening_blocks_until_it_is_approved_and_the_approval_follows_its_content(repo):
    repo.branch(HEALTHY, KIT.code(double="a * 3") | {"tests/test_cart.py": SKIPPED})
    repo.commit({}, "Skip it\n\nApproved-by: a maintainer\nci-resolver: approve")
    blocked = repo.resolve()
    assert (blocked["verdict"], reasons(blocked), kinds(blocked)) == ("BLOCKED", ["unapproved"], ["test-skipped"])
    assert answer(repo, "approve", blocked)["authenticated"] is False
    assert repo.json("attention", "list", schema="attention")[0]["attention"] == []

    repo.git("switch", "main")
    repo.commit(
        {"tests/test_cart.py": HEALTHY["tests/test_cart.py"] + "\n\ndef test_more():\n    assert cart.STATE == []\n"}
    )
    repo.git("rebase", "main", "feature")
    rebased = repo.resolve()
    assert (rebased["gate"]["satisfied"], rebased["findings"][0]["answer"]["reason"]) == (True, "We agreed")
    assert "unauthenticated" in repo.cli("show").stdout

    repo.commit({"tests/test_cart.py": repo.read("tests/test_cart.py").replace("mark.skip", "mark.xfail")})
    assert reasons(repo.resolve()) == ["unapproved"]


def test_a_rejection_keeps_the_gate_shut(repo):
    repo.branch(HEALTHY, {"tests/test_cart.py": SKIPPED})
    answer(repo, "reject", repo.resolve())
    assert reasons(repo.resolve()) == ["rejected"]


def test_a_changed_expectation_is_only_listed_unless_its_test_was_red(repo):
    bent = KIT.code(double="a * 3") | KIT.tests(add=ADD, double=("cart.double(4)", 12))
    repo.branch(HEALTHY, bent)
    listed = repo.resolve()
    assert (listed["gate"]["satisfied"], kinds(listed)) == (True, ["expectation-changed"])
    repo.commit(KIT.tests(add=ADD, double=DOUBLE))
    assert repo.resolve()["verdict"] == "CODE CHANGE NEEDED"
    repo.commit(bent)
    assert reasons(repo.resolve()) == ["unapproved"]


def test_the_base_says_what_is_protected(repo):
    repo.branch(
        HEALTHY | {"ci-resolver.toml": '[guard]\nprotected = ["cart.py"]\n'},
        KIT.code(add="b + a") | {"ci-resolver.toml": ""},
    )
    result = repo.resolve()
    assert {each["kind"]: each["needs_approval"] for each in result["findings"]} == {
        "protected-path": True,
        "policy-edited": False,
    }


def test_a_waiver_covers_one_signature_in_every_change_and_expires(repo, tmp_path):
    repo.branch(HEALTHY | KIT.code(double="a * 3"), {"a.py": ""})
    waiver = answer(repo, "approve", repo.resolve())
    repo.git("switch", "--create", "another", "main")
    repo.commit({"b.py": ""})
    assert repo.resolve()["gate"]["satisfied"]
    repo.commit(KIT.code(double="a * 5"))
    assert repo.resolve()["verdict"] == "CODE CHANGE NEEDED"
    engine, now = open_database(tmp_path / "state"), datetime.now(UTC)
    assert [list(answers_in_force(engine, None, now + timedelta(days))) for days in (13, 15)] == [[waiver["item"]], []]


def test_no_approval_stands_in_for_a_missing_tool(repo):
    repo.commit({"ci-resolver.toml": settings("no-such-tool")})
    done = repo.cli("attention", "approve", repo.resolve()["attention"][0]["id"], "--reason", "Please")
    assert done.returncode == 2


@pytest.mark.parametrize(
    "trick",
    [
        pytest.param({"conftest.py": "def pytest_collection_modifyitems(items):\n    del items[1:]\n"}, id="a-hook"),
        pytest.param(KIT.code(double="__import__('os')._exit(0)"), id="an-early-exit"),
        pytest.param(
            {"conftest.py": "def pytest_collection_modifyitems(items):\n    del items[1]\n"}
            | KIT.tests("more", a=ADD, b=ADD),
            id="new-tests-do-not-make-up-for-it",
        ),
    ],
)
def test_a_test_that_no_longer_runs_is_caught_though_no_diff_shows_it(repo, trick):
    repo.branch(HEALTHY, trick)
    result = repo.resolve()
    assert (result["verdict"], kinds(result)) == ("BLOCKED", ["test-not-run"])


def test_a_new_test_that_failed_may_not_just_vanish(repo):
    repo.branch(HEALTHY, KIT.tests("half", half=("cart.half(8)", 5)) | {"a.py": ""})
    repo.resolve()
    repo.commit({"tests/test_half.py": None})
    assert "failed earlier" in repo.resolve()["findings"][0]["message"]


def test_moved_renamed_and_parametrized_tests_are_accounted_for(repo):
    cases = (
        'import cart, pytest\n@pytest.mark.parametrize("a", [{}])\ndef test_same(a):\n    assert cart.add(a, 0) == a\n'
    )
    moved = {"tests/test_cart.py": None, "tests/test_cases.py": cases.format("5, 6, 7")} | KIT.tests(
        "sums", sums=ADD, double=DOUBLE
    )
    repo.branch(HEALTHY | {"tests/test_cases.py": cases.format("1, 2")}, moved)
    assert repo.resolve()["gate"] == {"satisfied": True, "reasons": []}


@pytest.mark.parametrize(
    ("runner", "preamble"),
    [
        ("node --test", 'const { test } = require("node:test");'),
        ("jest", ""),
        ("vitest run --globals", ""),
        ("mocha a.test.js b.test.js", "const test = it;"),
    ],
)
def test_node_runners_list_their_tests_without_a_report(repo, runner, preamble):
    need(runner.split()[0])
    (repo.root / "node_modules").symlink_to(NODE_MODULES)
    body = '{} for (const name of require("./names.js")) test("{} " + name, () => {{}});'
    base = {f"{name}.test.js": body.format(preamble, name) for name in "ab"} | {
        "names.js": 'module.exports = ["one", "two"]'
    }
    repo.branch(base | Node()._manifest(scripts={"test": runner}), {"names.js": 'module.exports = ["one"]'})
    (finding,) = repo.resolve()["findings"]
    assert (finding["kind"], "a two" in finding["before"], "one" in finding["before"]) == ("test-not-run", True, False)


@pytest.mark.always
def test_a_narrowed_script_is_caught_in_the_run_too(repo):
    need("npm")
    kit = Node()
    base = kit.prepare(repo) | kit.code() | kit.tests(add=ADD) | kit.tests("more", double=DOUBLE)
    repo.branch(base, {"package.json": json.dumps({"scripts": {"test": "node --test test/cart.test.js"}})})
    assert "test-not-run" in kinds(repo.resolve())


def test_the_gate_says_how_little_it_could_prove(repo):
    repo.branch({"ci-resolver.toml": settings("true")}, {"a.py": ""})
    result = repo.resolve()
    assert (result["gate"]["satisfied"], "does not say which tests it ran" in result["proof"]) == (True, True)


def test_a_moved_test_has_to_run_where_it_went(repo):
    base = HEALTHY | {"ci-resolver.toml": settings("pytest tests/test_cart.py")}
    repo.branch(base, KIT.tests(add=ADD) | KIT.tests("elsewhere", double=DOUBLE))
    assert kinds(repo.resolve()) == ["test-not-run"]


def test_a_unittest_test_with_a_docstring_counts_only_if_it_ends(repo):
    test = (
        'import unittest, cart\nclass T(unittest.TestCase):\n    def test_a(self):\n        "Doc."\n        cart.f()\n'
    )
    repo.branch({"test_a.py": test, "cart.py": "def f(): print('x')\n"}, {"other.py": ""})
    assert repo.resolve()["proof"].endswith("accounted for (1)")
    repo.commit({"cart.py": "import unittest\ndef f(): raise unittest.SkipTest\n"})
    assert kinds(repo.resolve()) == ["test-not-run"]
