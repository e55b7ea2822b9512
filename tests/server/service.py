"""The installed `ci-resolver serve`, and a forge's deliveries to it."""

import hmac
import json
import subprocess
import threading
import time
import uuid
from urllib.parse import urlsplit

import httpx

from tests.tools import need

SECRET = "a secret for the tests"


def eventually(look, seconds=90):
    """The first true value."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return found


def signed(event, payload, delivery=None, secret=SECRET):
    """The body and the headers, as GitHub sends them."""
    body = json.dumps(payload).encode()
    signature = hmac.digest(secret.encode(), body, "sha256").hex()
    return body, {
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": delivery or str(uuid.uuid4()),
        "X-Hub-Signature-256": f"sha256={signature}",
    }


def run_ended(repository_url, commit, pull_url=None):
    pulls = [{"number": int(pull_url.rpartition("/")[2])}] if pull_url else []
    run = {"head_sha": commit, "event": "pull_request" if pulls else "push", "pull_requests": pulls}
    return about(repository_url, action="completed", workflow_run=run)


def about(repository_url, **payload):
    return {"repository": {"full_name": urlsplit(repository_url).path.strip("/")}, **payload}


class Service:
    def __init__(self, env, *arguments, port=0, command=None):
        self.lines, self.url = [], None
        self._client = httpx.Client(trust_env=False, timeout=30)
        self.process = subprocess.Popen(
            [command or need("ci-resolver"), "serve", "--port", str(port), *map(str, arguments)],
            env={"CI_RESOLVER_WEBHOOK_SECRET": SECRET} | env,
            stderr=subprocess.PIPE,
            text=True,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        eventually(lambda: self.url or self.process.poll() is not None)
        assert self.url, "".join(self.lines)
        return self

    def __exit__(self, kind, *_):
        self.kill()
        if kind:
            print("".join(self.lines[-40:]))

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._reader.join(5)

    def said(self, words):
        return [line for line in self.lines if words in line]

    def post(self, forge, body, headers):
        return self._client.post(f"{self.url}/webhooks/{forge}", content=body, headers=headers)

    def deliver(self, event, payload, delivery=None):
        return self.post("github", *signed(event, payload, delivery)).raise_for_status().json()["delivery"]

    def _read(self):
        for line in self.process.stderr:
            self.lines.append(line)
            if '"url"' in line and not self.url:
                self.url = json.loads(line)["url"]


def on_pulls(ledger):
    """The oldest first."""
    return [(each.change, each.state, each.verdict) for each in ledger.history(None, 100)[::-1] if "#" in each.change]
