import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient

from ci_resolver.domain.change import Change
from ci_resolver.domain.checks import Plan
from ci_resolver.domain.resolution import Conclusion, Gate, GateCode, GateReason, Verdict
from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.ledger.store import Ledger, new_id
from ci_resolver.ledger.tokens import create_token
from tests.server.web.serving import app_on


class Browser(TestClient):
    def __init__(self, app, **options):
        super().__init__(app, follow_redirects=False, **options)

    def proof(self, path):
        return re.search(r'name="csrf" value="(\w+)"', self.get(path).text)[1]

    def log_in(self, token, **fields):
        return self.post("/login", data={"token": token, "csrf": self.proof("/login"), **fields})

    def submit(self, path, **fields):
        return self.post(path, data={"csrf": self.proof("/work"), **fields})


class Web:
    """The web side on an empty ledger, with the tokens `reader` and `approver`."""

    repository = "https://example.com/shop/cart"

    def __init__(self):
        self.engine, self.woken = open_database(state_home()), []
        self.ledger = Ledger(self.engine)
        self.app = app_on(self.engine, wake=lambda: self.woken.append(datetime.now(UTC)))
        self.tokens = {
            name: create_token(self.engine, name, may_approve=name == "approver")[1] for name in ("reader", "approver")
        }

    def api(self, name="reader"):
        return Browser(self.app, headers={"Authorization": f"Bearer {self.tokens[name]}"})

    def browser(self, name=None, **options):
        browser = Browser(self.app, **options)
        assert name is None or browser.log_in(self.tokens[name]).status_code == 303
        return browser

    def begin(self, name="#1", **fields):
        change = replace(Change(self.repository, name, "a" * 40, "b" * 40, "main"), **fields)
        return self.ledger.load(self.ledger.begin(change, Plan(), new_id()))

    def finish(self, resolution, verdict=Verdict.BLOCKED, **fields):
        gate = Gate((GateReason(GateCode.UNAPPROVED, "an edit is not approved"),))
        self.ledger.finish(resolution, Conclusion(verdict, gate, **fields))
        return resolution.id


@pytest.fixture
def web(any_database):
    made = Web()
    yield made
    made.engine.dispose()


@pytest.fixture
def one_web(tmp_path, monkeypatch):
    """For what no database has a part in."""
    monkeypatch.setenv("CI_RESOLVER_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("CI_RESOLVER_DATABASE_URL", raising=False)
    return Web()
