import itertools

import pytest

from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.hunks import file_edits, read_hunks, revert
from tests.repos import Repo


def test_the_base_is_the_merge_base_and_not_the_tip(repo):
    fork = repo.commit({"a": "1"})
    repo.git("branch", "feature")
    repo.commit({"a": "2"})
    repo.git("switch", "feature")
    repo.commit({"b": "1"})
    assert Checkout(repo.root).base(None).commit == fork


@pytest.fixture
def clone(repo, tmp_path):
    repo.git("switch", "--create", "release")
    repo.commit({"a": "1"})
    repo.git("clone", ".", str(tmp_path / "clone"))
    return Repo(tmp_path / "clone", tmp_path / "state")


def test_the_remote_says_which_branch_is_the_default(clone):
    clone.git("switch", "--create", "main-ish")
    clone.commit({"a": "2"})
    assert Checkout(clone.root).base(None).ref == "origin/release"


def test_unpushed_commits_on_the_default_branch_are_the_change(clone):
    pushed = clone.git("rev-parse", "HEAD")
    clone.commit({"a": "2"})
    assert Checkout(clone.root).base(None).commit == pushed


def test_the_nearer_copy_of_the_default_branch_is_used(clone):
    newer = clone.commit({"a": "2"})
    clone.git("switch", "--create", "feature")
    clone.commit({"a": "3"})
    assert Checkout(clone.root).base(None).commit == newer


def test_a_snapshot_leaves_out_secrets_and_dependencies_that_nobody_ignored(repo):
    repo.commit({"kept": "1", "gone": "1"})
    repo.write({"gone": None, "new": "1", ".env": "K=1", "env/pyvenv.cfg": "", "node_modules/a/b.js": ""})
    snapshot = Checkout(repo.root).snapshot()
    assert repo.git("ls-tree", "-r", "--name-only", snapshot).split() == ["kept", "new"]
    assert Checkout(repo.root).snapshot() == snapshot


def test_taking_back_hunks_in_any_order_gives_the_base(repo):
    lines = [f"line {n}\n" for n in range(20)]
    base = repo.commit({"a": "".join(lines), "gone": "x\n", "blob": b"\0\1"})
    edited = ["first\n", *lines[:5], *lines[7:12], "new\n", *lines[13:], "no newline"]
    head = repo.commit({"a": "".join(edited), "gone": None, "added": "y\n", "blob": b"\0\2"})
    git = Checkout(repo.root).git
    hunks = read_hunks(git, base, head, file_edits(git, base, head))
    assert len(hunks) == 7
    assert git.tree_id(revert(git, base, head, hunks)) == git.tree_id(base)
    for taken in itertools.combinations(hunks, 1):
        partly = revert(git, base, head, taken)
        assert len(read_hunks(git, base, partly, file_edits(git, base, partly))) == 6


@pytest.mark.parametrize("written", ["{}\u200e{}", "key\x1b[1m{}{}"], ids=["split-by-a-code", "set-off-by-a-code"])
def test_a_control_code_brings_no_secret_into_a_hunk(repo, written):
    start, end = "ghp_a1B2", "a1B2" * 8
    line = written.format(start, end)
    base, head = repo.commit({"a": f"{line}\n 1\n"}), repo.commit({"a": f"{line}\n {line}\n"})
    git = Checkout(repo.root).git
    (hunk,) = read_hunks(git, base, head, file_edits(git, base, head))
    assert "[REDACTED]" in hunk.heading and "[REDACTED]" in hunk.added[0]
    assert end not in repr(hunk)
