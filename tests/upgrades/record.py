"""Has a release live through the story, and keeps what it stored: `python -m tests.upgrades.record COMMAND NAME`."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import httpx

from tests.server.service import Service, eventually
from tests.upgrades import story


def record(command, folder):
    with story.forge() as (world, project), tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "CI_RESOLVER_HOME": home} | world.env

        def run(*arguments):
            return subprocess.run([command, *arguments], env=env, cwd=home, capture_output=True, text=True).stdout

        def question_on(number):
            run("resolve", story.pull_url(project, number), "--publish")
            assert story.gate(project, number) == "failure"
            return re.search(r"/ci-resolver approve (\w+)", project.comments(number)[0])[1]

        run("triage", project.url, "--publish", "--no-run")
        approval, dashboard_approval, waiver = map(question_on, (story.SKIPS, story.DELETES, story.MEETS_A_RED_BASE))
        project.say(story.SKIPS, f"/ci-resolver approve {approval} it is obsolete")
        project.say(project.issues()[0]["url"], f"/ci-resolver approve {waiver} a fix is on its way")
        token = run("token", "create", "maintainer", "--approve").strip()

        commented = world.server.hold("POST", f"/issues/{story.PENDING}/comments$")
        with Service(env, "--repository", project.url, "--publish", "--no-run", command=command) as service:
            httpx.post(
                f"{service.url}/api/v1/attention/{dashboard_approval}/approve",
                headers={"Authorization": f"Bearer {token}"},
                json={"reason": "another test covers it"},
                trust_env=False,
            ).raise_for_status()
            assert commented.reached.wait(90)
            eventually(lambda: {story.gate(project, number) for number in range(1, story.PENDING)} == {"success"})
        commented.go_on.set()

        folder.mkdir(exist_ok=True)
        for name in story.DATABASES:
            with closing(sqlite3.connect(Path(home, f"{name}.db"))) as connection:
                (folder / f"{name}.sql").write_text("\n".join(connection.iterdump()) + "\n")
        comments = [
            {"on": number, "by": each["user"]["login"], "body": each["body"]}
            for number, thread in project.repo.comments.items()
            for each in thread
        ]
        issues = [{key: issue[key] for key in ("title", "body", "labels")} for issue in project.issues()]
        (folder / "forge.json").write_text(json.dumps({"issues": issues, "comments": comments}, indent=2) + "\n")


if __name__ == "__main__":
    record(sys.argv[1], story.RELEASES / sys.argv[2])
