"""Recipes with the real tools, and handing their fixes over."""

import json

import pytest

from tests.recipes.outcomes import attempts
from tests.repos import owners, reasons, settings
from tests.tools import need

pytestmark = pytest.mark.scenarios

FORMAT = {"ci-resolver.toml": settings("ruff format --check .")}


@pytest.mark.always
def test_safe_lint_fixes_are_formatted_afterwards(repo):
    checks = settings("ruff check --select F401 . && ruff format --check .")
    repo.branch({"ci-resolver.toml": checks}, {"a.py": "import os\n\nX = 1\n"})
    result = repo.resolve("--apply")
    assert (result["verdict"], result["gate"]["satisfied"], repo.read("a.py")) == ("CHANGED", True, "X = 1\n")
    assert attempts(result) == [("ruff-fix", "verified"), ("ruff-format", "verified")]


def test_an_unsafe_fix_is_not_made_even_where_the_project_allows_it(repo):
    base = {"ci-resolver.toml": settings("ruff check --select F841 ."), "ruff.toml": "unsafe-fixes = true\n"}
    repo.branch(base, {"a.py": "def f():\n    unused = print(1)\n"})
    result = repo.resolve("--apply")
    assert (result["verdict"], result["fix"], attempts(result)) == (
        "CODE CHANGE NEEDED",
        None,
        [("ruff-fix", "failed")],
    )


@pytest.mark.always
def test_a_fix_that_breaks_another_check_is_thrown_away(repo):
    checks = (
        settings("ruff check --select F401 .") + '[[checks]]\nname = "use"\nrun = "python -c \'from a import os\'"\n'
    )
    repo.branch({"ci-resolver.toml": checks, "a.py": "import os  # noqa\n"}, {"a.py": "import os\n"})
    result = repo.resolve("--apply")
    assert (result["verdict"], result["fix"], attempts(result)) == (
        "CODE CHANGE NEEDED",
        None,
        [("ruff-fix", "rejected")],
    )
    assert (repo.read("a.py"), repo.git("branch", "--list", "ci-resolver/*")) == ("import os\n", "")


def test_only_files_that_the_change_touched_are_fixed(repo):
    repo.branch(FORMAT | {"old.py": "X=1\n"}, {"-new file.py": "Y=2\n"})
    result = repo.resolve("--apply")
    assert (result["verdict"], reasons(result)) == ("CHANGED", ["pre-existing"])
    assert (repo.read("old.py"), repo.read("-new file.py")) == ("X=1\n", "Y = 2\n")


def test_a_fix_follows_the_options_of_its_check(repo):
    repo.branch(
        {"ci-resolver.toml": settings("ruff format --line-length 12 --check .")}, {"a.py": "X = [111, 222, 333]\n"}
    )
    assert repo.resolve("--apply")["gate"]["satisfied"]
    assert repo.read("a.py").count("\n") == 5


def test_a_fix_does_not_excuse_a_defect_beside_it(repo):
    base = {"ci-resolver.toml": settings("ruff format --check . && python -m pytest"), "a.py": "X = 1\n"}
    repo.branch(base | {"test_a.py": "import a\n\n\ndef test_a():\n    assert a.X == 1\n"}, {"a.py": "X=2\n"})
    result = repo.resolve("--apply")
    assert (result["verdict"], owners(result)) == ("CODE CHANGE NEEDED", ["code", "change"])
    assert (reasons(result), repo.read("a.py")) == (["check-failed"], "X = 2\n")


def test_gofmt(repo):
    need("gofmt")
    repo.branch({"ci-resolver.toml": settings("! gofmt -l . | grep .")}, {"a.go": "package a\nvar X=1\n"})
    assert (repo.resolve("--apply")["verdict"], repo.read("a.go")) == ("CHANGED", "package a\n\nvar X = 1\n")


def test_on_a_dirty_tree_only_the_fixs_diff_is_applied(repo):
    repo.branch(FORMAT | {"a.py": "X = 1\n", "b.py": "Y = 1\n"}, {})
    tip = repo.git("rev-parse", "HEAD")
    repo.write({"b.py": "Y = 2\n"})
    repo.git("add", "b.py")
    repo.write({"a.py": "X=2\n", "new.py": "Z=3\n"})
    status = repo.git("status", "--porcelain")
    assert repo.resolve("--apply")["gate"]["satisfied"]
    assert [repo.read(name) for name in ("a.py", "b.py", "new.py")] == ["X = 2\n", "Y = 2\n", "Z = 3\n"]
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")) == (tip, status)


@pytest.mark.parametrize(
    ("edited", "applied", "reason"), [("a.py", False, "fix-not-applied"), ("b.py", True, "unfinished")]
)
def test_an_edit_made_while_the_checks_run_is_kept_and_blocks(repo, edited, applied, reason):
    # Without the sandbox the check can reach the checkout, and so play the user who goes on typing.
    script = f"echo 'LATER = 1' > {json.dumps(str(repo.root / edited))}; ruff format --check ."
    repo.branch({"ci-resolver.toml": settings(script, "[sandbox]", "enabled = false"), "b.py": ""}, {"a.py": "X=1\n"})
    result = repo.resolve("--apply")
    assert (result["fix"]["applied"], reasons(result), repo.read(edited)) == (applied, [reason], "LATER = 1\n")


def test_resolving_twice_makes_one_branch(repo):
    repo.branch(FORMAT, {"a.py": "X=1\n"})
    assert repo.resolve()["fix"] == repo.resolve()["fix"]
    assert len(repo.git("branch", "--list", "ci-resolver/*").splitlines()) == 1
