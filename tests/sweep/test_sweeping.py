"""Whole sweeps. Gitea is a real server; the other two are stand-ins."""

import io
import os
import zipfile
from datetime import UTC, datetime, timedelta
from unittest import mock

from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.ledger.sweeping import latest_sweeps
from ci_resolver.sources.places import find_place
from ci_resolver.sweep.running import sweep
from ci_resolver.triage.running import Triage, triage
from tests.forges.shop import FILES
from tests.repos import settings
from tests.sweep.test_findings import LCOV
from tests.sweep.weeks import found

CLOCK = "test_clock.py::test_clock"
TAX = ("low-coverage", "src/tax.py")


def failing_once(counter):
    """Each run leaves a line in the counter."""
    return f"""echo run >> {counter}; test $(wc -l < {counter}) -gt 1 || {{
echo 'FAILED {CLOCK} - TimeoutError: timed out'; echo '1 failed, 1 passed in 0.01s'; exit 1; }}"""


def flaky_project(forge, counter):
    project = forge.project(FILES | {"src/tax.py": ""}, {"tests": failing_once(counter)})
    project.rerun(project.head("main"), "tests")
    return project


def swept(repo, project, **options):
    with mock.patch.dict(os.environ, repo.env, clear=True):
        result = sweep(repo.root, project.url, **options)
        assert latest_sweeps(open_database(state_home())) == [result]
    return result


def test_one_issue_however_often_and_nothing_is_run_again(any_forge, repo, tmp_path):
    project = flaky_project(any_forge, tmp_path / "runs")
    (repo.root / "lcov.info").write_text(LCOV)
    options = {"publish": True, "coverage": [repo.root / "lcov.info"]}
    first = swept(repo, project, **options)
    repo.env["CI_RESOLVER_HOME"] = str(tmp_path / "a runner with no ledger")
    again = swept(repo, project, **options)
    (issue,) = project.issues()
    assert (first.issue.created, again.issue, again.findings[0].issue.url) == (True, None, issue["url"])
    assert ("sweep" in issue["labels"], project.comments(issue["url"])) == (True, [])
    if "GITEA_TOKEN" in repo.env:  # a rerun overwrites its log
        assert (found(first), "no log shows a flake: tests" in str(first.unread)) == ([TAX], True)
    else:
        assert (found(first), "flaky" in issue["labels"]) == ([("flaky", CLOCK), TAX], True)
    assert (first.runs, first.failed_runs, (tmp_path / "runs").read_text()) == (2, 1, "run\nrun\n")


def test_a_flake_that_returns_reopens_its_issue_and_the_next_finding_waits(github, repo, tmp_path):
    project = flaky_project(github, tmp_path / "runs")
    for n in range(3):
        project.wait(project.push("main", {"tax.py": f"RATE = {n}\n"}))

    def states_after_two_sweeps():
        for _ in range(2):
            assert found(swept(repo, project, publish=True)) == [("flaky", CLOCK), ("untested", "tax.py")]
        return [(each["is_open"], len(project.comments(each["url"]))) for each in project.issues()]

    assert states_after_two_sweeps() == [(True, 0)]
    issue, now = project.repo.issues[1], datetime.now(UTC)
    then = now - timedelta(days=7)
    issue |= {"state": "closed", "created_at": then.isoformat()}
    issue["body"] = issue["body"].replace(f"{now:%Y-%m-%d}", f"{then:%Y-%m-%d}")
    assert states_after_two_sweeps() == [(True, 1)]


def test_a_sweep_knows_the_issue_that_triage_filed(github, repo, tmp_path):
    project = flaky_project(github, tmp_path / "runs")
    with mock.patch.dict(os.environ, repo.env, clear=True):
        triage(find_place(repo.root, project.url), Triage(publish=True, run=False))
    result = swept(repo, project, publish=True)
    assert ([each.issue.id for each in result.findings], len(project.issues())) == (["1"], 1)
    project.repo.runs.clear()
    assert found(swept(repo, project)) == [("flaky", CLOCK)]


def test_limits_come_from_the_workflow_and_coverage_from_an_artifact(github, repo):
    project = github.project(FILES, {})
    step = "{name: Run, run: make, timeout-minutes: 1}"
    workflow = f"on: push\njobs:\n  tests:\n    timeout-minutes: 1.1\n    steps: [{step}]\n"
    commit = project.push("main", {project.ci_path: workflow, "src/tax.py": ""})
    job = project.repo.add_job(project.repo.add_run(commit, "success"), "tests", log=b"")
    for each in (job, *job["steps"]):
        each["started_at"] = (datetime.fromisoformat(job["completed_at"]) - timedelta(seconds=58)).isoformat()
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("lcov.info", LCOV)
    project.repo.add_artifact(job, "coverage", buffer.getvalue())
    expected = [TAX, ("near-limit", "tests"), ("near-limit", "tests: Run")]
    assert sorted(found(swept(repo, project))) == expected
    assert (swept(repo, project).issue.id, project.issues()) == ("", [])
    assert {request.method for request in github.server.requests} == {"GET"}


def test_a_local_repository_is_swept_from_its_ledger(repo, tmp_path):
    repo.hide("bwrap")  # so that the check can count its runs
    repo.commit(FILES | {"ci-resolver.toml": settings(failing_once(tmp_path / "runs"))})
    for n in range(3):
        repo.commit({"tax.py": f"RATE = {n}\n"})
    with mock.patch.dict(os.environ, repo.env, clear=True):
        (filed,) = triage(find_place(repo.root, None), Triage()).conclusion.issues
        runs, first = (tmp_path / "runs").read_text(), sweep(repo.root)
    assert found(first) == [("flaky", CLOCK), ("untested", "tax.py")]
    assert (first.findings[0].issue.id, first.findings[0].share.part, first.issue.created) == (filed.id, 1, True)

    document, status = repo.json("sweep", "--html", str(tmp_path / "sweep.html"), schema="sweep")
    assert (status, [(each["id"], each["created"]) for each in document["issues"]]) == (0, [(first.issue.id, False)])
    assert "<svg" in (tmp_path / "sweep.html").read_text()
    assert ((tmp_path / "runs").read_text(), repo.git("status", "--porcelain")) == (runs, "")
