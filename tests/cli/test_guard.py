import json

import pytest

from tests.repos import COMMAND, Repo

TEST = "def test_a():\n    assert total() == 3\n    assert label() == '``` @someone'\n"
WEAKER = {"test_a.py": TEST.rpartition("    assert label")[0]}


def kinds(repo, *arguments):
    document, status = repo.json("guard", *arguments, schema="guard")
    assert status == any(finding["level"] == "weakens" for finding in document["findings"])
    return [finding["kind"] for finding in document["findings"]]


def test_the_working_tree_is_compared_with_the_merge_base(repo):
    repo.branch({"test_a.py": TEST}, {})
    assert kinds(repo) == []
    repo.write(WEAKER)
    assert (kinds(repo), kinds(repo, "--staged"), kinds(repo, "--head", "HEAD")) == (["assertion-removed"], [], [])


def test_a_staged_merge_answers_only_for_its_own_edits(repo):
    repo.branch({"test_a.py": TEST, "test_b.py": TEST}, {"mine": ""})
    repo.git("switch", "main")
    repo.commit(WEAKER)
    repo.git("switch", "feature")
    repo.git("merge", "--no-commit", "main")
    assert (kinds(repo), kinds(repo, "--staged")) == ([], [])
    repo.write({"test_b.py": WEAKER["test_a.py"]})
    repo.git("add", "test_b.py")
    assert kinds(repo, "--staged") == ["assertion-removed"]


def test_it_needs_no_checkout(repo, tmp_path):
    repo.branch({"test_a.py": TEST}, WEAKER)
    repo.git("clone", "--bare", ".", str(tmp_path / "bare"))
    assert kinds(Repo(tmp_path / "bare", tmp_path / "state"), "--base", "main", "--head", "feature") == [
        "assertion-removed"
    ]


def test_as_a_hook_it_sees_what_commit_all_would_commit(repo):
    hook = repo.root / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\nexec '{COMMAND}' guard --staged\n")
    hook.chmod(0o755)
    repo.commit({"test_a.py": TEST})
    repo.write(WEAKER)
    done = repo.run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "--all", "--message", "x")
    assert (done.returncode, "lost an assertion" in done.stderr) == (1, True)


@pytest.mark.parametrize("encode", [lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), str.encode])
def test_line_ends_and_byte_order_marks_make_no_difference(repo, encode):
    repo.branch({"test_a.py": TEST}, {"test_a.py": encode(f"# café\n{TEST}")})
    assert kinds(repo) == []


def test_markdown_and_sarif_show_before_and_after_as_text(repo):
    repo.branch({"test_a.py": TEST}, WEAKER)
    markdown = repo.cli("guard", "--format", "markdown").stdout
    assert "````diff\n- assert label() == '``` @someone'\n````" in markdown
    repo.write({"out.sarif": repo.cli("guard", "--format", "sarif").stdout})
    (result,) = json.loads(repo.read("out.sarif"))["runs"][0]["results"]
    assert (result["ruleId"], result["level"]) == ("assertion-removed", "error")
    assert repo.json("explain", "out.sarif", schema="explain")[0]["diagnoses"][0]["first_error"]["path"] == "test_a.py"


def test_it_loads_no_database(repo):
    repo.branch({"test_a.py": TEST}, WEAKER)
    repo.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imports = repo.cli("guard").stderr
    assert ("ast_grep_py" in imports, "sqlalchemy" in imports, "pydantic" in imports) == (True, False, False)
