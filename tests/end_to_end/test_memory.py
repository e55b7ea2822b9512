"""A failure that goes away by chance, on a push that could not have mended it."""

import pytest

from tests.end_to_end.kits import Python
from tests.repos import attempts, owners, settings

pytestmark = [pytest.mark.scenarios, pytest.mark.usefixtures("sandbox")]

KIT = Python()


@pytest.fixture
def switch(repo, tmp_path):
    """The branch's test fails while this file exists. It has failed once."""
    (folder := tmp_path / "outside").mkdir()
    (path := folder / "switch").touch()
    config = settings(KIT.run) + f"[sandbox]\nreadable = ['{folder}']\n"
    base = KIT.prepare(repo) | KIT.code() | KIT.tests(add=("cart.add(1, 2)", 3)) | {"ci-resolver.toml": config}
    repo.branch(
        base | {"tool.py": "", "README.md": ""}, KIT.code(add=f"a + b + __import__('os').path.exists('{path}')")
    )
    assert owners(repo.resolve()) == ["code"]
    path.unlink()
    return path


def rebase_over(files):
    def push(repo):
        repo.git("switch", "main")
        repo.commit(files)
        repo.git("rebase", "main", "feature")

    return push


PUSHES = {
    "docs": (lambda repo: repo.commit({"README.md": "Words."}), False),
    "a-reformat": (
        lambda repo: repo.commit({"cart.py": repo.read("cart.py").replace("'", '"').replace(" * ", "*")}),
        False,
    ),
    "a-rebase-over-other-code": (rebase_over({"tool.py": "X = 1\n"}), False),
    "a-rebase-over-its-own-test": (rebase_over(KIT.tests(add=("cart.add(2, 2)", 4))), True),
    "an-edit-to-the-code": (lambda repo: repo.commit(KIT.code(add="b + a")), True),
}


@pytest.mark.parametrize(("push", "explains"), PUSHES.values(), ids=PUSHES)
def test_only_an_edit_that_could_have_mended_it_explains_a_pass(repo, switch, push, explains):
    push(repo)
    result = repo.resolve()
    assert result["gate"]["satisfied"] is explains
    assert [each["tests"] for each in result["failures"]] == [["tests/test_cart.py::test_add"]] * (not explains)


def test_a_formatters_fix_mends_no_test(repo):
    """This test passes only once its file is formatted, as a flake might."""
    tests = KIT.tests(add=("'a  +' in open('cart.py').read()", False))
    repo.branch(KIT.with_formatter(repo) | KIT.code() | tests, KIT.code(add=KIT.unformatted))
    result = repo.resolve("--apply")
    assert (attempts(result), result["gate"]["satisfied"]) == ([("recipe", "verified")], False)
    assert [each["fixed"] for each in result["failures"] if each["tests"]] == [False]
    assert not repo.resolve()["gate"]["satisfied"]


def test_a_waiver_of_a_generic_error_covers_no_other_break(repo):
    base = {"ci-resolver.toml": settings("cat out; echo 'Error: exit code 1'; exit 1"), "out": "checking the links\n"}
    repo.branch(base, {"a": "1"})
    (waiver,) = repo.resolve()["attention"]
    repo.answer("approve", waiver)
    assert repo.resolve()["gate"]["satisfied"]
    rebase_over({"out": "checking the schema\n"})(repo)
    assert not repo.resolve()["gate"]["satisfied"]
