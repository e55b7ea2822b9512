"""Naming the right owner, file and line where the plain reading is wrong."""

import pytest

from tests.end_to_end.kits import Python
from tests.repos import owners, place, settings

pytestmark = [pytest.mark.usefixtures("few_repeats"), pytest.mark.scenarios]

KIT = Python()
HEALTHY = KIT.prepare(None) | KIT.code() | KIT.tests(add=("cart.add(1, 2)", 3))
JOB = "on: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: pytest tests\n"


def test_renaming_a_file_does_not_make_its_old_failures_yours(repo):
    failing = KIT.tests("old", old=("cart.add(1, 1)", 3))
    repo.branch(HEALTHY | failing, {"tests/test_old.py": None, "tests/test_new.py": failing["tests/test_old.py"]})
    assert owners(repo.resolve()) == ["base"]


def test_the_line_is_found_inside_a_hunk(repo):
    code = "def add(a, b):\n    x = {}\n    y = {}\n    return {}\n"
    repo.branch(HEALTHY | {"cart.py": code.format("a", "b", "x + y")}, {"cart.py": code.format("+a", "+b", "x - y")})
    assert place(repo.resolve()["failures"][0]) == ("cart.py", 4)


def test_prose_can_be_the_cause(repo):
    reads = KIT.tests("docs", title=("open('README.md').read()", "'A'"))
    repo.branch(HEALTHY | reads | {"README.md": "A"}, KIT.code(half="a * 0.5") | {"README.md": "B"})
    assert place(repo.resolve()["failures"][0]) == ("README.md", 1)


def test_a_deleted_file_is_named_with_its_user(repo):
    base = HEALTHY | {"cart.py": "from util import add\n", "util.py": "def add(a, b):\n    return a + b\n"}
    repo.branch(base, {"util.py": None})
    (failure,) = repo.resolve()["failures"]
    assert (place(failure), "deletes util.py" in failure["defect"]["cause"]) == (("cart.py", 1), True)


@pytest.mark.always
def test_a_cd_in_the_script_says_which_file_of_that_name_is_meant(repo):
    base = {"ci-resolver.toml": settings("cd api && ruff format --check ."), "api/a.py": "X = 1\n", "web/a.py": ""}
    repo.branch(base, {"api/a.py": "X=2\n"})
    assert repo.resolve()["fix"]["paths"] == ["api/a.py"]


def test_a_module_of_the_same_name_in_a_package_is_not_the_missing_one(repo):
    app = {"app/__init__.py": "", "app/celery.py": "import celery\n", "tests/test_app.py": "import app.celery\n"}
    repo.branch(HEALTHY | app, KIT.code(half="a * 0.5"))
    assert owners(repo.resolve()) == ["environment"]


def test_a_step_that_the_change_adds_to_a_job_has_to_pass(repo):
    added = {
        ".github/workflows/ci.yml": JOB + "      - run: pytest more\n",
        "more/test_m.py": "def test_m():\n    assert 0\n",
    }
    repo.branch(HEALTHY | {".github/workflows/ci.yml": JOB}, added)
    assert owners(repo.resolve()) == ["code"]


def test_moving_the_tests_with_their_job_is_no_defect_in_the_code(repo):
    moved = {"tests/test_cart.py": None, "checks/test_cart.py": HEALTHY["tests/test_cart.py"]}
    reworded = {".github/workflows/ci.yml": JOB.replace("pytest tests", "pytest checks")}
    repo.branch(HEALTHY | {".github/workflows/ci.yml": JOB}, moved | reworded)
    assert repo.resolve()["verdict"] == "BLOCKED"


def test_a_machine_with_only_python3(repo):
    repo.hide("python")
    repo.commit({"a.py": "", "ci-resolver.toml": settings("python a.py")})
    assert repo.resolve()["gate"]["satisfied"]


def test_a_project_below_the_root_is_checked(repo):
    repo.commit(HEALTHY | {"svc/package.json": '{"scripts": {"test": "test -e absent"}}'})
    assert [each["check"] for each in repo.resolve()["failures"]] == ["svc-test"]
