"""An old failure must not hide a new one, and what never ran is unproven."""

import pytest

from tests.end_to_end.kits import Python
from tests.repos import owners, place, reasons, settings
from tests.tools import NODE_MODULES, need

pytestmark = [pytest.mark.usefixtures("few_repeats"), pytest.mark.scenarios]

KIT = Python()
TESTS = KIT.prepare(None) | KIT.tests(add=("cart.add(1, 2)", 3), double=("cart.double(4)", 8))
WORKFLOW = """
    on: pull_request
    jobs:
      check:
        runs-on: ubuntu-latest
        steps:
          - run: ruff check --select F401 .
          - run: python -m pytest -q
"""


def test_fail_fast_is_lifted(repo):
    base = TESTS | KIT.code(add="a - b") | {"ci-resolver.toml": settings("python -m pytest -x")}
    repo.branch(base, KIT.code(add="a - b", double="a * 3"))
    result = repo.resolve()
    assert (result["verdict"], owners(result)) == ("CODE CHANGE NEEDED", ["code", "base"])
    assert place(result["failures"][0]) == ("cart.py", 9)


@pytest.mark.parametrize(
    "definition",
    [
        pytest.param({".github/workflows/ci.yml": WORKFLOW}, id="an-earlier-step"),
        pytest.param({"ci-resolver.toml": settings("ruff check --select F401 . && python -m pytest")}, id="a-chain"),
    ],
)
@pytest.mark.parametrize(
    ("double", "verdict", "expected"),
    [("a * 3", "CODE CHANGE NEEDED", ["code", "base"]), ("2 * a", "NO CHANGE NEEDED", ["base"])],
)
def test_an_old_lint_error_does_not_keep_the_tests_from_running(repo, definition, double, verdict, expected):
    repo.branch(TESTS | KIT.code() | definition | {"old.py": "import os\n"}, KIT.code(double=double))
    result = repo.resolve()
    assert (result["verdict"], owners(result)) == (verdict, expected)


def test_what_an_old_build_failure_kept_from_running_is_unproven(repo):
    steps = """
        [[checks]]
        name = "tests"
        steps = [{run = "echo 'a.c:1:1: error: no good'; exit 1", kind = "build"}, {run = "python -m pytest"}]
    """
    repo.branch(TESTS | KIT.code() | {"ci-resolver.toml": steps}, KIT.code(double="a * 3"))
    result = repo.resolve()
    assert (result["verdict"], reasons(result)) == ("BLOCKED", ["pre-existing", "unproven"])


def test_where_no_test_ran_on_either_side_the_base_is_not_blamed(repo):
    repo.branch(TESTS | {"cart.py": "raise RuntimeError('not built')\n"}, {"other.py": "X = 1\n"})
    result = repo.resolve()
    assert (result["verdict"], owners(result)) == ("BLOCKED", ["unknown"])


def test_a_package_that_is_not_installed_is_the_environments(repo):
    repo.branch(TESTS | {"cart.py": "import not_installed\n"}, {"other.py": "X = 1\n"})
    assert owners(repo.resolve()) == ["environment"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param("", "", id="no-output"),
        pytest.param("ERROR: one is wrong", "ERROR: one is wrong\nERROR: two is wrong", id="more-output"),
    ],
)
def test_output_that_cannot_be_compared_is_no_excuse(repo, before, after):
    repo.branch({"ci-resolver.toml": settings("cat out; exit 1"), "out": before}, {"out": after, "x.py": ""})
    result = repo.resolve()
    assert result["verdict"] != "NO CHANGE NEEDED"
    assert set(owners(result)) != {"base"}


def test_a_second_copy_of_an_old_finding_is_new(repo):
    base = {"ci-resolver.toml": settings("ruff check --select F821 ."), "a.py": "print(nope)\n"}
    repo.branch(base, {"a.py": "print(nope, 1)\nX = 1\nprint(nope)\n"})
    result = repo.resolve()
    assert (result["verdict"], owners(result)) == ("CODE CHANGE NEEDED", ["change", "base"])
    assert place(result["failures"][0]) == ("a.py", 1)


def test_a_report_outranks_the_exit_status(repo):
    check = settings("python -m pytest --junitxml=report.xml >/dev/null || true", 'reports = ["report.xml"]')
    repo.branch(TESTS | KIT.code() | {"ci-resolver.toml": check}, KIT.code(double="a * 3"))
    assert repo.resolve()["verdict"] == "CODE CHANGE NEEDED"


def test_a_committed_report_does_not_stand_in_for_a_run(repo):
    report = '<testsuite><testcase name="a"/></testsuite>'
    repo.branch({"ci-resolver.toml": settings("true", 'reports = ["r.xml"]'), "r.xml": report}, {"x.py": ""})
    result = repo.resolve()
    assert (result["verdict"], result["failures"][0]["rule"]) == ("BLOCKED", "report-missing")


def test_a_new_test_that_leaks_state_is_blamed_and_not_the_product(repo):
    base = KIT.prepare(None) | KIT.code() | KIT.tests("later", clean=("len(cart.STATE)", 0))
    repo.branch(base, KIT.code(half="a * 0.5") | KIT.tests("earlier", leaks=("cart.STATE.append(1)", None)))
    assert place(repo.resolve()["failures"][0])[0] == "tests/test_earlier.py"


def test_the_culprit_is_found_among_many_hunks_that_no_trace_reaches(repo):
    modules = {f"part{n:02}.py": "VALUE = 1\n" for n in range(16)}
    total = "def total():\n    return sum(__import__(f'part{n:02}').VALUE for n in range(16))\n"
    base = KIT.prepare(None) | modules | {"cart.py": total} | KIT.tests(total=("cart.total()", 16))
    repo.branch(base, dict.fromkeys(modules, "VALUE = 2 - 1\n") | {"part05.py": "VALUE = 2 + 1\n"})
    result = repo.resolve()
    assert place(result["failures"][0]) == ("part05.py", 1)
    assert sum(item["side"] == "reverted" for item in result["evidence"]) <= 12


def test_go(repo):
    need("go")
    repo.share_go_cache()
    product = "package cart\n\nfunc Add(a, b int) int {{ return {} }}\n\nfunc One() int {{ return {} }}\n"
    test = 'package cart\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) { if Add(1, 2) != 3 { t.Fatal("no") } }\n'
    base = {"go.mod": "module example.com/m\n\ngo 1.19\n", "cart/cart_test.go": test}
    repo.branch(base | {"cart/cart.go": product.format("a + b", 1)}, {"cart/cart.go": product.format("a - b", "2 - 1")})
    (failure,) = repo.resolve()["failures"]
    assert (place(failure), failure["first_error"]["path"]) == (("cart/cart.go", 3), "cart/cart_test.go")


@pytest.mark.always
def test_a_pipe_does_not_hide_a_failed_test(repo):
    repo.branch(TESTS | KIT.code() | {"ci-resolver.toml": settings("pytest | tee out")}, KIT.code(double="a * 3"))
    assert owners(repo.resolve()) == ["code"]


@pytest.mark.parametrize(
    "base",
    [
        pytest.param(
            {"ci-resolver.toml": settings("for f in tests/*.py; do pytest $f || exit 1; done")}
            | KIT.tests("a", old=(1, 2)),
            id="a-loop",
        ),
        pytest.param(
            {"tests/conftest.py": "import pytest\n@pytest.fixture(autouse=True)\ndef f():\n    raise OSError\n"},
            id="a-fixture",
        ),
    ],
)
def test_what_an_old_failure_stopped_is_unproven(repo, base):
    repo.branch(TESTS | KIT.code() | base, KIT.code(double="a * 3"))
    result = repo.resolve()
    assert (result["verdict"], "unproven" in reasons(result)) == ("BLOCKED", True)


def test_a_file_that_never_loaded_does_not_hide_a_defect_in_another(repo):
    repo.branch(TESTS | KIT.code() | {"tests/test_a.py": "from cart import gone\n"}, KIT.code(double="a * 3"))
    assert owners(repo.resolve()) == ["code", "base"]


def test_an_equal_finding_on_a_new_line_is_new_though_the_old_one_is_gone(repo):
    base = {"ci-resolver.toml": settings("ruff check --select F821 ."), "a.py": "print(nope)\nX = 1\nY = 2\n"}
    repo.branch(base, {"a.py": "print(1)\nX = 1\nY = nope\n"})
    assert owners(repo.resolve()) == ["change"]


def test_the_same_test_in_another_package_is_another_failure(repo):
    need("jest")
    (repo.root / "node_modules").symlink_to(NODE_MODULES)
    base = {"package.json": '{"workspaces": ["a", "b"], "scripts": {"test": "npm test --workspaces"}}'}
    for name, value in (("a", 2), ("b", 1)):
        base[f"{name}/package.json"] = f'{{"name": "{name}", "scripts": {{"test": "jest"}}}}'
        base[f"{name}/index.js"] = f"exports.x = {value};\n"
        base[f"{name}/index.test.js"] = 'test("x", () => expect(require("./index").x).toBe(1));\n'
    repo.branch(base, {"a/index.js": "exports.x = 1;\n", "b/index.js": "exports.x = 2;\n"})
    (failure,) = repo.resolve()["failures"]
    assert (failure["owner"], place(failure)) == ("code", ("b/index.js", 1))
