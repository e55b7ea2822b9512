"""What is done by the clock: reconciling, sweeping and tidying. A time that was missed is made up for, once."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from croniter import croniter
from sqlalchemy import Engine

from ci_resolver.domain.errors import InputError
from ci_resolver.domain.tasks import Hint, TaskKind
from ci_resolver.ledger import retention, tasks, workers
from ci_resolver.ledger.database import exclusively
from ci_resolver.server import workflows
from ci_resolver.server.turns import ServiceScope

_HOUR = timedelta(hours=1)
_REDELIVERED_WITHIN = timedelta(days=7)

log = logging.getLogger(__name__)


def next_after(cron: str, moment: datetime) -> datetime:
    try:
        return datetime.fromtimestamp(croniter(cron, moment).get_next(), UTC)
    except ValueError as error:
        raise InputError("bad-settings", f"server.sweep is not a time that cron would keep: {cron!r}") from error


def ask_everywhere(engine: Engine, scope: ServiceScope, kind: TaskKind) -> None:
    for address in scope.repositories:
        tasks.ask(engine, address.repository, [Hint(kind)])


def do_what_is_due(engine: Engine, scope: ServiceScope, now: datetime) -> None:
    server = scope.settings.server

    def when_due(name: str, following: Callable[[datetime], datetime], do: Callable[[], None]) -> None:
        with exclusively(engine, name):
            if following(workers.last_time(engine, name, now)) <= now:
                do()
                workers.note_time(engine, name, now)

    interval = timedelta(minutes=server.reconcile_minutes)
    when_due("reconcile", lambda last: last + interval, lambda: ask_everywhere(engine, scope, TaskKind.RECONCILE))
    if cron := server.sweep:
        when_due("sweep", lambda last: next_after(cron, last), lambda: ask_everywhere(engine, scope, TaskKind.SWEEP))
    when_due("tidy", lambda last: last + _HOUR, lambda: _tidy(engine, server.keep_logs_days))


def _tidy(engine: Engine, keep_logs_days: int) -> None:
    now = datetime.now(UTC)
    if deleted := retention.forget_logs(engine, now - timedelta(days=keep_logs_days)):
        log.info("Deleted old logs", extra={"fields": {"logs": deleted}})
    retention.forget_packs(engine, now - timedelta(days=keep_logs_days))
    retention.forget_deliveries(engine, now - _REDELIVERED_WITHIN)
    workflows.forget_ended(now - _HOUR)
