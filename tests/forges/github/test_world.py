import subprocess
from datetime import UTC, datetime

import pytest

from ci_resolver.forges.finding import address_of, connect
from tests.forges.github import description
from tests.forges.github.server import GitHubServer
from tests.forges.github.world import GitHubWorld
from tests.forges.stand_in import GIT_ENV, Reply, Request


def test_a_pull_request_goes_from_red_to_merged(tmp_path):
    with GitHubWorld() as world:
        project = world.project({"word": "good"}, {"check": "cat word; grep -q good word", "other": "true"})
        red = project.push("topic", {"word": "bad"})
        url = project.open_pull("topic")
        project.require("check")
        project.rerun(red, "check")
        host = connect(address_of(url, world.env), world.env)
        pull = host.pull_request(1)
        jobs = host.jobs(red, pull)
        assert [(job.name, job.state) for job in jobs] == [
            ("check", "failed"),
            ("other", "passed"),
            ("check", "failed"),
        ]
        assert b"Z bad\n" in host.output(jobs[0]).log
        assert host.required(host.default_branch()) == ("check",)
        assert host.jobs_at(address_of(project.run_url(red, "other"), world.env))[0].id == jobs[1].id

        remote, header = host.git_remote()
        script = (
            'git clone -qb topic "$0" . && echo good again >word && git -c user.name=a -c user.email=a@example.com '
            'commit -qam Fix && ! git push -q && git -c "http.extraHeader=Authorization: $1" push -q'
        )
        env = GIT_ENV | {"GIT_TERMINAL_PROMPT": "0"}
        subprocess.run(["sh", "-c", script, remote, header], cwd=tmp_path, env=env, check=True)
        green = project.head("topic")
        project.wait(green)
        assert [job.state for job in host.jobs(green, host.pull_request(1))] == ["passed", "passed"]

        project.push("topic", {"more": ""}, fork=True)
        project.open_pull("topic", fork=True)
        assert [it.number for it in host.open_pull_requests("topic")] == [1]
        assert [(it.number, it.is_fork) for it in host.open_pull_requests("topic", "outsider")] == [(2, True)]
        merged = project.merge(url)
        assert host.merged_by(merged).number == 1
        assert host.runs("main", datetime(2020, 1, 1, tzinfo=UTC))[0].commit == merged


@pytest.mark.parametrize(
    ("method", "path", "query", "body"),
    [
        ("GET", "/nothing", {}, b""),
        ("GET", "/actions/runs", {"sha": "a"}, b""),
        ("GET", "/actions/runs", {"status": "startup_failure"}, b""),
        ("POST", "/statuses/a", {}, b'{"state": "neutral"}'),
        ("POST", "/statuses/a", {}, b'{"state": "success", "name": "a"}'),
    ],
)
def test_the_description_rejects_a_wrong_request(method, path, query, body):
    description.need_description()
    assert description.request_problems(Request(method, f"/api/v3/repos/a/b{path}", query, {}, body))


@pytest.mark.parametrize("reply", [Reply({}), Reply({"total_count": 0, "jobs": []}, 202)])
def test_the_description_rejects_a_wrong_reply(reply):
    description.need_description()
    assert description.reply_problems(Request("GET", "/repos/a/b/actions/runs/1/jobs", {}, {}), reply)


@pytest.mark.parametrize("wrong", [{"head_commit": "a"}, {"attempt": 1}])
def test_a_stand_in_that_strays_from_the_description_fails_its_test(wrong):
    description.need_description()
    with pytest.raises(AssertionError, match=next(iter(wrong))), GitHubServer() as server:
        shop = server.repo()
        shop.add_run("a" * 40).update(wrong)
        connect(address_of(shop.url, server.env), server.env).jobs("a" * 40)
