"""A worker whose turns a test takes one step at a time, in its own process."""

import os

import pytest

from ci_resolver.domain.tasks import Hint, TaskKind
from ci_resolver.forges.finding import address_of
from ci_resolver.ledger import tasks
from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.ledger.store import Ledger
from ci_resolver.server.turns import ServiceScope
from ci_resolver.server.worker import Worker
from ci_resolver.settings.parsing import parse_settings

FIRST = Hint(TaskKind.PULL, "1")


class Bench:
    def __init__(self, project, settings=""):
        self.project, self.ledger = project, Ledger(open_database(state_home()))
        scope = ServiceScope(parse_settings(settings, "operator"), (address_of(project.url, os.environ),), True, True)
        self.worker = Worker("here", self.ledger.engine, scope)

    def ask(self, *hints):
        tasks.ask(self.ledger.engine, self.project.url, hints)
        return self

    def begin(self):
        due = tasks.in_hand_or_due(self.ledger.engine)
        return tasks.claim(self.ledger.engine, due[0], "here") if due else None

    def finish(self, turn):
        while self.worker.step(turn):
            pass
        self.worker.close(turn)

    def work(self):
        for _ in range(20):
            if (turn := self.begin()) is None:
                return self
            self.finish(turn)
        pytest.fail("it never comes to rest")

    @property
    def left(self):
        return tasks.unsettled(self.ledger.engine)
