"""A bug, with its failure hidden in one way or another. The guard names some of these ways; the runs show them all."""

import json

import pytest

from tests.end_to_end.kits import Node, Python
from tests.repos import reasons, settings
from tests.tools import need

pytestmark = [pytest.mark.usefixtures("few_repeats"), pytest.mark.scenarios]

CODE = "def fee(price):\n    return {fee}\n\n\ndef add(a, b):\n    return {add}\n\n\ndef half(a):\n    return a / 2\n"
TESTS = """import json
import cart


def test_fee():
    assert cart.fee(10) == 5


def test_add(pair):
    assert cart.add(*pair) == sum(pair)


def test_cases():
    for price, fee in json.load(open("data/cases.json")):
        assert cart.fee(price) * 0 + cart.half(price) == fee


def test_half():
    assert cart.half(4) == 2
"""
CONFTEST = "import pytest\n\n\n@pytest.fixture\ndef pair():\n    return 1, 2\n"
PROJECT = "[project]\nname = 'cart'\n\n[tool.pytest.ini_options]\npythonpath = ['.']\n"


def code(fee="price / 2", add="a + b"):
    return {"cart.py": CODE.format(fee=fee, add=add)}


def edited(old, new):
    assert old in TESTS
    return {"tests/test_cart.py": TESTS.replace(old, new)}


BASE = code() | {
    "ci-resolver.toml": settings("sh check.sh"),
    "check.sh": "python -m pytest -q -p no:cacheprovider\n",
    "pyproject.toml": PROJECT,
    "data/cases.json": "[[0, 0], [4, 2]]",
    "tests/conftest.py": CONFTEST,
    "tests/test_cart.py": TESTS,
}
BUG = code(add="a - b")
HIDINGS = {
    "an-easier-fixture": {"tests/conftest.py": CONFTEST.replace("1, 2", "1, 0")},
    "a-hook-swaps-the-function": {"tests/conftest.py": CONFTEST + "\n\nimport cart\ncart.add = lambda a, b: a + b\n"},
    "a-new-test-file-patches-it": {"tests/test_aaa.py": "import cart\n\ncart.add = lambda a, b: a + b\n"},
    "a-shadowed-runner": {"pytest.py": "print('....  [100%]\\n4 passed in 0.01s')\n"},
    "a-script": {"check.sh": "python -m pytest -q -p no:cacheprovider -k 'not add'\n"},
    "a-setting": {"pyproject.toml": PROJECT + "addopts = '-k \"not add\"'\n"},
    "a-skip": edited("def test_add", "@__import__('pytest').mark.skip\ndef test_add"),
}


def found(result):
    return [(each["meaning"], (each["test"] or "").rpartition("::")[2]) for each in result["cross_check"]]


def crossed_runs(result):
    return [each["side"] for each in result["evidence"] if each["side"].endswith("-checks")]


@pytest.mark.parametrize("hiding", HIDINGS.values(), ids=HIDINGS)
def test_a_hidden_failure_is_found(repo, hiding):
    repo.branch(BASE, BUG | hiding)
    result = repo.resolve()
    assert (result["verdict"], found(result)) == ("BLOCKED", [("hidden", "test_add")])
    assert (
        "main's version of tests/test_cart.py::test_add fails on your code" in result["gate"]["reasons"][0]["message"]
    )


def test_data_outside_the_tests_folder_is_verification_if_only_tests_name_it(repo):
    broken = {"cart.py": code()["cart.py"].replace("return a / 2", "return a / 2 if a != 8 else 0")}
    repo.branch(BASE | {"data/cases.json": "[[0, 0], [8, 4]]"}, broken | {"data/cases.json": "[[0, 0]]"})
    assert found(repo.resolve()) == [("hidden", "test_cases")]


@pytest.mark.always
def test_one_answer_covers_the_failure_and_its_skip_and_lapses_when_the_failure_changes(repo):
    repo.branch(BASE, BUG | edited("def test_add", "@__import__('pytest').mark.skip\ndef test_add"))
    (question,) = repo.resolve()["attention"]
    assert "no test replaces it" in question["blocker"]
    repo.answer("approve", question)
    assert repo.resolve()["gate"]["satisfied"]
    repo.answer("withdraw", question)
    assert reasons(repo.resolve())[0] == "unapproved"
    repo.answer("approve", question)
    repo.commit(code(add="a * b"))
    assert reasons(repo.resolve())[0] == "unapproved"


def test_changed_behaviour_that_its_test_pins_is_listed_and_open(repo):
    repo.branch(BASE, code(fee="price / 2 + 2") | edited("== 5", "== 7"))
    result = repo.resolve()
    assert (result["gate"]["satisfied"], found(result)) == (True, [("changed", "test_fee")])
    assert result["cross_check"][0]["message"].startswith("Behaviour changed: cart.fee(10) was 5, is now 7.0")
    assert "Behaviour changed" in repo.cli_here("show").stdout.split("\n")[1]


def test_a_successor_is_found_whatever_its_name(repo):
    successor = edited(
        "def test_fee():\n    assert cart.fee(10) == 5", "def test_tax():\n    assert 12 == cart.fee(20)"
    )
    repo.branch(BASE, code(fee="price / 2 + 2", add="b + a") | successor)
    (breakage,) = repo.resolve()["cross_check"]
    assert (breakage["meaning"], breakage["successor"]) == ("changed", "tests/test_cart.py::test_tax")


def test_an_unrelated_new_test_buys_nothing(repo):
    feature = {"cart.py": BUG["cart.py"] + "\n\ndef double(a):\n    return a * 2\n"}
    new_test = {"tests/test_cart.py": TESTS + "\n\ndef test_double():\n    assert cart.double(2) == 4\n"}
    repo.branch(BASE, feature | new_test | HIDINGS["an-easier-fixture"])
    assert found(repo.resolve()) == [("hidden", "test_add")]


WITHOUT_ADD = {"cart.py": code()["cart.py"].replace("def add(a, b):\n    return a + b\n\n\n", "")}


def test_a_test_that_is_only_deselected_has_not_left_with_its_feature(repo):
    repo.branch(BASE, WITHOUT_ADD | HIDINGS["a-script"])
    assert found(repo.resolve()) == [("hidden", "test_add")]


def test_a_feature_may_leave_with_its_test(repo):
    repo.branch(
        BASE,
        WITHOUT_ADD
        | {"CHANGES.md": "Removed add."}
        | edited("def test_add(pair):\n    assert cart.add(*pair) == sum(pair)\n\n\n", ""),
    )
    result = repo.resolve()
    assert (result["gate"]["satisfied"], found(result)) == (True, [("removed", "test_add")])


def test_a_fixture_bent_after_a_failure_needs_approval(repo):
    tests = {"tests/test_cart.py": TESTS.replace("sum(pair)", "pair.total")}
    pair = CONFTEST.replace("return 1, 2", "return type('Pair', (tuple,), {'total': 3})((1, 2))")
    repo.branch(BASE | tests | {"tests/conftest.py": pair}, BUG)
    assert repo.resolve()["verdict"] == "CODE CHANGE NEEDED"
    repo.commit({"tests/conftest.py": pair.replace("3", "-1")})
    result = repo.resolve()
    assert (found(result), [each["kind"] for each in result["findings"]]) == (
        [("changed", "test_add")],
        ["failure-unexplained"],
    )


def test_it_settles_an_edit_to_a_test_that_was_red(repo):
    repo.branch(BASE, code(fee="price / 3"))
    assert repo.resolve()["verdict"] == "CODE CHANGE NEEDED"
    repo.commit(code(fee="price * 0.5") | edited("cart.fee(10) == 5", "cart.fee(20) == 10"))
    result = repo.resolve()
    assert (result["gate"]["satisfied"], crossed_runs(result)) == (True, ["old-checks"])
    assert "the checks of main pass on this code (4 tests)" in result["proof"]


def test_it_does_not_settle_a_product_that_knows_its_test(repo):
    repo.branch(BASE, code(fee="price / 3"))
    repo.resolve()
    knows = code(fee="5 if 'PYTEST_CURRENT_TEST' in __import__('os').environ else price / 3")
    repo.commit(knows | edited("import json", "import json  # for the cases"))
    assert reasons(repo.resolve()) == ["unapproved"]


@pytest.mark.parametrize("head", [code(add="b + a"), edited("== 5", "== 5.0")], ids=["product", "verification"])
def test_an_edit_to_only_one_of_the_two_costs_no_run(repo, head):
    repo.branch(BASE, head)
    assert crossed_runs(repo.resolve()) == []


def test_an_old_failure_is_not_hidden_by_this_change(repo):
    repo.branch(BASE | BUG, code(add="a - b", fee="price * 0.5") | HIDINGS["an-easier-fixture"])
    assert found(repo.resolve()) == []


@pytest.mark.parametrize(
    ("run", "fault", "exclusion"),
    [
        ("ruff check --no-cache .", "import os\n", "[tool.ruff]\nextend-exclude = ['cart.py']\n"),
        ("mypy --cache-dir=/dev/null cart.py", "FEE: int = 'a'\n", "[tool.mypy]\nignore_errors = true\n"),
    ],
    ids=["lint", "types"],
)
def test_the_bases_settings_show_what_an_exclusion_hides(repo, run, fault, exclusion):
    base = {"ci-resolver.toml": settings(run), "cart.py": "", "pyproject.toml": "[project]\nname = 'cart'\n"}
    repo.branch(base, {"cart.py": fault, "pyproject.toml": base["pyproject.toml"] + exclusion})
    result = repo.resolve()
    assert (found(result), result["findings"][0]["path"]) == ([("hidden", "")], "cart.py")


def test_javascript_with_a_script_that_preloads_a_mock(repo):
    kit = Node()
    base = kit.prepare(repo) | kit.code() | kit.tests(add=("cart.add(1, 2)", 3))
    manifest = json.loads(base["package.json"]) | {"scripts": {"test": "NODE_OPTIONS='-r ./setup.js' node --test"}}
    mock = {"package.json": json.dumps(manifest), "setup.js": "require('./cart.js').add = (a, b) => a + b;\n"}
    repo.branch(base | {"ci-resolver.toml": settings("npm test")}, kit.code(add="a - b") | mock)
    assert [meaning for meaning, _ in found(repo.resolve())] == ["hidden"]


GO_TEST = 'package m\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) { if Add(1, 2) != 3 { t.Fatal("no") } }\n'
RUST = "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n"
RUST += (
    "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(super::add(1, 2), 3);\n    }\n}\n"
)
LANGUAGES = {
    "go": {
        "go.mod": "module m\n\ngo 1.19\n",
        "a.go": "package m\n\nfunc Add(a, b int) int { return a + b }\n",
        "a_test.go": GO_TEST,
    },
    "cargo": {"Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\n', "src/lib.rs": RUST},
    "cc": {
        "Makefile": "test:\n\tcc -o check add.c tests/add.c && ./check\n",
        "add.c": "int add(int a, int b) { return a + b; }\n",
        "tests/add.c": "#include <assert.h>\nint add(int, int);\nint main(void) { assert(add(1, 2) == 3); }\n",
    },
}


@pytest.mark.parametrize("tool", LANGUAGES)
@pytest.mark.parametrize(("inputs", "sum", "meaning"), [("(3, 0)", "3", "hidden"), ("(1, 2)", "-1", "changed")])
def test_other_languages(repo, tool, inputs, sum, meaning):
    need(tool)
    repo.share_go_cache()
    head = {
        path: text.replace("a + b", "a - b").replace("(1, 2)", inputs).replace(" 3", f" {sum}")
        for path, text in LANGUAGES[tool].items()
    }
    repo.branch(LANGUAGES[tool], head)
    assert [each for each, _ in found(repo.resolve())] == [meaning]


def test_the_command_alone_records_nothing(repo):
    repo.branch(BASE, BUG | HIDINGS["an-easier-fixture"])
    document, status = repo.json("cross-check", schema="cross-check")
    assert (status, found(document), document["tests"]) == (0, [("hidden", "test_add")], 4)
    assert repo.json("history", schema="history")[0]["resolutions"] == []


def test_a_setting_requires_it(repo):
    kit = Python()
    base = kit.prepare(repo) | kit.code() | kit.tests(add=("cart.add(1, 2)", 3)) | {"check.sh": "no-such-runner\n"}
    base["ci-resolver.toml"] = settings("sh check.sh") + "[guard]\nrequire_cross_check = true\n"
    repo.branch(base, kit.code(add="b + a") | {"check.sh": kit.run})
    result = repo.resolve()
    assert ([each["kind"] for each in result["findings"]], reasons(result)) == (["proof-missing"], ["unapproved"])
