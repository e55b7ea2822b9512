"""A real Gitea on loopback."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import httpx

from tests.tools import PATH, need

ADMIN = "maintainer"
PASSWORD = "only-for-tests"
_SETTINGS = """\
RUN_MODE = prod
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
GRACEFUL_HAMMER_TIME = 0
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
MAX_OPEN_CONNS = 0
[security]
INSTALL_LOCK = true
SECRET_KEY = {secret}
INTERNAL_TOKEN = {secret}
PASSWORD_HASH_ALGO = pbkdf2$1$50
[oauth2]
ENABLED = false
JWT_SECRET = {jwt}
[api]
MAX_RESPONSE_ITEMS = {page}
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[repository]
DISABLE_MIGRATIONS = true
DEFAULT_BRANCH = main
[repository.signing]
SIGNING_KEY = none
[mirror]
ENABLED = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
BATCH_LENGTH = 1
[webhook]
ALLOWED_HOST_LIST = loopback
[actions]
ENABLED = true
DEFAULT_ACTIONS_URL = self
[log]
LEVEL = Warn
"""
PAGE_CAP = 20  # under Gitea's default of 50, as an operator may set it


def until(probe, what, waiter=90):
    """The first answer that is not empty."""
    deadline = time.monotonic() + waiter
    while not (answer := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return answer


class Server:
    def __init__(self):
        self._program = need("gitea")
        # Not under pytest's folder, which only its owner may enter.
        self.home = Path(tempfile.mkdtemp(prefix="gitea-"))
        self.tokens = {}
        self._process = None
        self._user = {}
        if os.getuid() == 0:  # Gitea refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.home, nobody.pw_uid, nobody.pw_gid)
            self._program = shutil.copy(self._program, self.home / "gitea")  # root's folders may be closed to it
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def start(self, users):
        settings = self.home / "app.ini"
        settings.write_text(
            _SETTINGS.format(
                home=self.home, port=self._port, secret=secrets.token_hex(), jwt=secrets.token_urlsafe(), page=PAGE_CAP
            )
        )
        settings.chmod(0o666)
        self._finish("migrate")
        self._finish(
            *("admin", "user", "create", "--admin", "--must-change-password=false"),
            *("--username", ADMIN, "--password", PASSWORD, "--email", f"{ADMIN}@example.com"),
        )
        self._process = self._spawn("web")
        until(self._answers, "Gitea to start")
        self.tokens[ADMIN] = self.new_token(ADMIN, "all")
        for user in users:
            account = {"username": user, "password": PASSWORD, "email": f"{user}@example.com"}
            self.api("POST", "/admin/users", {**account, "must_change_password": False})
            self.tokens[user] = self.new_token(user, "all")

    def stop(self):
        if self._process is not None:
            self._process.kill()
            self._process.wait()
        self.client.close()
        shutil.rmtree(self.home, ignore_errors=True)

    def new_token(self, user, *scopes):
        wanted = {"name": secrets.token_hex(4), "scopes": scopes}
        reply = self.client.post(f"/api/v1/users/{user}/tokens", json=wanted, auth=(user, PASSWORD))
        return reply.raise_for_status().json()["sha1"]

    def request(self, method, path, body=None, by=ADMIN, **query):
        headers = {"Authorization": f"token {self.tokens[by]}"}
        return self.client.request(method, f"/api/v1{path}", json=body, params=query, headers=headers)

    def api(self, method, path, body=None, by=ADMIN, **query):
        reply = self.request(method, path, body, by, **query)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def every(self, path, key=None, **query):
        found, page = [], 1
        while True:
            listed = self.api("GET", path, limit=PAGE_CAP, page=page, **query)
            items = (listed[key] if key else listed) or []
            found += items
            if len(items) < PAGE_CAP:
                return found
            page += 1

    def press(self, path):
        """A button that only the web pages have."""
        with httpx.Client(base_url=self.url, timeout=60, trust_env=False) as browser:
            browser.post("/user/login", data={"user_name": ADMIN, "password": PASSWORD})
            browser.get("/user/settings")
            reply = browser.post(path, headers={"X-Csrf-Token": browser.cookies.get("_csrf") or ""})
            assert reply.is_success and "errorMessage" not in reply.text, f"{path}: {reply.status_code} {reply.text}"

    def _spawn(self, *arguments):
        with (self.home / "output.log").open("ab") as log:
            return subprocess.Popen(
                [self._program, "--config", self.home / "app.ini", *arguments],
                cwd=self.home,
                env={"PATH": PATH, "HOME": str(self.home), "GITEA_WORK_DIR": str(self.home), "USER": self._name()},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **self._user,
            )

    def _name(self):
        return pwd.getpwuid(self._user.get("user", os.getuid())).pw_name

    def _finish(self, *arguments):
        assert self._spawn(*arguments).wait() == 0, (self.home / "output.log").read_text()

    def _answers(self):
        assert self._process.poll() is None, (self.home / "output.log").read_text()
        try:
            return self.client.get("/api/v1/version").is_success
        except httpx.TransportError:
            return False
