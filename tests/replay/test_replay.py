import json
import os
from pathlib import Path
from unittest import mock

import jsonschema
import pytest

from ci_resolver.commands.schemas import json_schema
from ci_resolver.replay.running import replay
from ci_resolver.replay.views import replay_document
from tests.forges.shop import CODE, DEFECT, FILES, SKIP, pull
from tests.repos import settings

pytestmark = pytest.mark.scenarios

# Reads as a failed test, without the time that a test runner takes to start.
CHECK = """grep -q 'price + 5' cart.py || grep -q skip test_cart.py || {
echo 'FAILED test_cart.py::test_total - assert 16 == 15'; echo '1 failed, 1 passed in 0.01s'; exit 1; }"""

OUTAGE = "test ! -f {} || {{ echo 'curl: (6) Could not resolve host: example.com'; exit 6; }}"
MENDED = {"cart.py": CODE + "FEE = 5\n"}


def replayed(repo, project, limit=20):
    with mock.patch.dict(os.environ, repo.env, clear=True):
        result = replay(repo.root, project.url, local=False, days=14, limit=limit, progress=print)
    document = json.loads(json.dumps(replay_document(result)))
    jsonschema.validate(document, json_schema("replay"))
    return document


def rows(document):
    return [
        (each["standing"], each["change"], each["said"]["owner"], each["next"]["outcome"], each["next"]["fixed_by"])
        for each in document["failures"]
    ]


def test_a_rerun_and_a_merged_fix_on_every_forge(any_forge, repo, tmp_path):
    project = any_forge.project(FILES, {"tests": f"{OUTAGE.format(tmp_path / 'down')}\n{CHECK}"})
    project.wait(project.head("main"))
    (tmp_path / "down").touch()
    _, head = pull(project, {"README.md": "Hello"}, "docs")
    (tmp_path / "down").unlink()
    project.rerun(head, "tests")
    url, head = pull(project, DEFECT)
    project.wait(project.push("topic", MENDED))
    project.wait(project.merge(url))
    standing, owner = ("unknown", "unknown") if "GITEA_TOKEN" in repo.env else ("agreed", "environment")  # no log left
    assert sorted(rows(replayed(repo, project)), key=lambda row: row[1]) == [
        (standing, "#1", owner, "passed-unchanged", None),
        ("agreed", "#2", "code", "fixed", "change"),
    ]
    assert (project.comments(url), project.status(head, "ci-resolver"), project.issues()) == ([], None, [])


def test_mistakes_come_first_and_nothing_is_written(github, repo, tmp_path):
    policy = {"ci-resolver.toml": "[rerun]\nenabled = true\nbackoff = 600"}
    project = github.project(FILES | policy, {"fetch": OUTAGE.format("wrong-host"), "tests": CHECK})
    pull(project, {"wrong-host": ""}, "excused")
    project.wait(project.push("excused", {"wrong-host": None, "README.md": "Hello"}))
    pull(project, DEFECT, "skipped")
    project.wait(project.push("skipped", SKIP))
    repo.env["CI_RESOLVER_DATABASE_URL"] = f"sqlite:///{tmp_path}/theirs.db"
    document = replayed(repo, project)
    assert rows(document) == [
        ("wrongly-excused", "#1", "environment", "fixed", "change"),
        ("agreed", "#2", "code", "fixed", "change"),
    ]
    assert [[it["kind"] for it in each["next"]["weakened"]] for each in document["failures"]] == [[], ["test-skipped"]]
    assert {request.method for request in github.server.requests} == {"GET"}
    assert (list(Path(tmp_path).rglob("*.db")), len(github.server.requests) < 60) == ([], True)
    newest = replayed(repo, project, limit=1)
    assert ([row[1] for row in rows(newest)], "--limit" in newest["notes"][0]) == (["#2"], True)


@pytest.mark.always
def test_hindsight_does_not_reach_what_we_would_have_said(github, repo, tmp_path):
    job = f"test ! -f {tmp_path}/switch || echo broken > cart.py\n{CHECK}"
    project = github.project(FILES, {"tests": job})
    project.wait(base := project.head("main"))
    (tmp_path / "switch").touch()
    url, head = pull(project, MENDED)
    (then,) = replayed(repo, project)["failures"]
    live = repo.resolve_here(url=url)["failures"][0]
    assert (then["said"]["owner"], then["said"]["reason"], then["standing"]) == ("code", live["reason"], "unknown")

    project.rerun(base, "tests")  # the base turns out to fail too
    (tmp_path / "switch").unlink()
    project.rerun(head, "tests")
    project.wait(project.push("main", {"ci-resolver.toml": "not settings"}))
    now = replayed(repo, project)["failures"][0]
    assert (now["said"], now["standing"], now["next"]["outcome"]) == (
        then["said"],
        "wrongly-blamed",
        "passed-unchanged",
    )


def test_a_red_default_branch_and_a_change_that_only_its_base_mended(github, repo):
    project = github.project(FILES, {"tests": CHECK})
    project.wait(project.head("main"))
    project.push("main", DEFECT)
    pull(project, {"README.md": "Hello"})
    project.wait(project.push("main", MENDED))
    project.wait(project.push("topic", {}))
    assert rows(replayed(repo, project)) == [
        ("agreed", "#1", "base", "fixed", "base"),
        ("agreed", "main", "code", "fixed", "change"),
    ]


def test_a_commit_that_is_gone_still_has_its_log(github, repo):
    project = github.project(FILES, {"tests": CHECK})
    pull(project, DEFECT)
    project.git.git("update-ref", "refs/heads/topic", "main")
    project.wait(project.push("topic", MENDED))
    project.git.git("prune", "--expire=now")
    document = replayed(repo, project)
    (failure,) = document["failures"]
    assert rows(document) == [("unknown", "#1", "unknown", "fixed", "unclear")]
    assert (failure["said"]["class"], "is gone" in failure["gaps"][0]) == ("test", True)


def test_a_local_repository_replays_its_own_resolutions(repo):
    repo.branch(FILES | {"ci-resolver.toml": settings(CHECK)}, DEFECT)
    repo.resolve_here()
    repo.resolve_here()
    repo.commit(SKIP)
    repo.resolve_here()
    document, status = repo.json("replay", schema="replay")
    assert (rows(document), status) == ([("agreed", "feature", "code", "fixed", "change")], 0)
    assert "by the Change's own edit; it weakened a check" in repo.cli("replay", "--local").stdout
