"""Real temporary repositories, and the installed command run in them."""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from functools import cache
from pathlib import Path
from unittest import mock

import jsonschema

from ci_resolver.cli.boundary import app
from ci_resolver.commands.resolve import Request, resolve_anything
from ci_resolver.commands.schemas import json_schema
from ci_resolver.domain.digests import digest
from ci_resolver.render.resolution_document import resolution_document
from tests.tools import GO_CACHE, PATH, QUICK_START

COMMAND = str(Path(sys.executable).with_name("ci-resolver"))


@cache
def _validator(name):
    return jsonschema.Draft202012Validator(json_schema(name))


class Repo:
    starts_the_command = True

    def __init__(self, root, state):
        self.root = root
        self.scratch = state.parent / "tmp"
        self.scratch.mkdir(exist_ok=True)
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("GIT", "GH_", "PYTEST", "CI_"))
        }
        self.env = inherited | {
            "PATH": PATH,
            "PYTHONPATH": os.pathsep.join(filter(None, [QUICK_START, os.environ.get("PYTHONPATH")])),
            "TMPDIR": str(self.scratch),
            "CI_RESOLVER_HOME": str(state),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # our own plugins would treble each check's time
        }

    def init(self):
        self.root.mkdir(parents=True)
        self.git("init", "--initial-branch=main")
        return self

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
        return self.run("git", *identity, *arguments, check=True).stdout.strip()

    def run(self, *command, **options):
        return subprocess.run(command, cwd=self.root, env=self.env, capture_output=True, text=True, **options)

    def write(self, files):
        """None deletes a file."""
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())

    def read(self, name):
        return (self.root / name).read_text()

    def commit(self, files, message="Change things"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def branch(self, base, head):
        """Commits `base` on main, and `head` on a branch from it."""
        self.commit(base)
        self.git("switch", "--create", "feature")
        self.commit(head)

    def cli(self, *arguments):
        return self.run(COMMAND, *arguments, timeout=300)

    def cli_here(self, *arguments):
        """The same in this process, which saves a start-up. Not for threads, and past the error boundary."""
        with (
            mock.patch.dict(os.environ, self.env, clear=True),
            mock.patch.object(tempfile, "tempdir", str(self.scratch)),
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(io.StringIO()) as printed,
        ):
            status = app.main([str(each) for each in arguments], standalone_mode=False)
        return subprocess.CompletedProcess(arguments, status or 0, printed.getvalue(), "")

    def json(self, *arguments, schema):
        done = (self.cli if self.starts_the_command else self.cli_here)(*arguments, "--format", "json")
        document = json.loads(done.stdout)
        assert "error" not in document, done.stderr
        _validator(schema).validate(document)
        return document, done.returncode

    def resolve(self, *arguments):
        document, status = self.json("resolve", *arguments, schema="resolution")
        assert status == (0 if document["gate"]["satisfied"] else 1)
        assert not list(self.scratch.glob("ci-resolver-*")), "a workspace was left behind"
        return document

    def resolve_here(self, **options):
        """Always in this process."""
        with mock.patch.dict(os.environ, self.env, clear=True):
            document = json.loads(
                json.dumps(resolution_document(resolve_anything(self.root, Request(**options), print)))
            )
        _validator("resolution").validate(document)
        return document

    def answer(self, verb, item, reason="I have looked at it"):
        return self.json("attention", verb, item["id"], "--reason", reason, schema="answer")[0]

    def share_go_cache(self):
        GO_CACHE.mkdir(parents=True, exist_ok=True)
        own = Path(self.env["CI_RESOLVER_HOME"], "caches", digest(str(self.root)), "go")
        own.parent.mkdir(parents=True)
        own.symlink_to(GO_CACHE)

    def hide(self, *programs):
        """Takes programs off PATH, as if they were not installed."""
        entries = []
        for number, entry in enumerate(map(Path, self.env["PATH"].split(os.pathsep))):
            if any((entry / program).exists() for program in programs):
                others = [path for path in entry.iterdir() if path.name not in programs]
                entry = self.scratch.parent / f"path-{number}-{programs[0]}"
                entry.mkdir()
                for path in others:
                    (entry / path.name).symlink_to(path)
            entries.append(str(entry))
        self.env["PATH"] = os.pathsep.join(entries)


def settings(run, *more):
    return "\n".join(["[[checks]]", 'name = "tests"', f"run = {json.dumps(run)}", *more, ""])


def owners(document):
    return [failure["owner"] for failure in document["failures"]]


def reasons(document):
    return [reason["code"] for reason in document["gate"]["reasons"]]


def place(failure):
    return failure["defect"]["path"], failure["defect"]["line"]


def attempts(document):
    return [(attempt["kind"], attempt["outcome"]) for attempt in document["attempts"]]


def triggers(document):
    return [item["trigger"] for item in document["attention"]]
