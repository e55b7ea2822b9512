from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from ci_resolver.domain.errors import InputError
from ci_resolver.domain.forge import Address, ForgeKind
from ci_resolver.domain.tasks import Hint, Notes, Task, TaskKind
from ci_resolver.ledger import tasks, workers
from ci_resolver.ledger.database import state_home
from ci_resolver.server import calendar, watch, workflows
from ci_resolver.server.running import scope_from
from ci_resolver.server.scheduling import next_task, resting
from ci_resolver.server.turns import ServiceScope
from ci_resolver.server.worker import Worker
from ci_resolver.settings.schema import Settings

PULL = Hint(TaskKind.PULL, "1")
MANDATE = ServiceScope(Settings(), (Address(ForgeKind.GITEA, "https://example.com", "acme/shop"),))


def test_only_one_worker_gets_a_task_and_what_is_asked_meanwhile_gets_another_turn(ledger):
    engine = ledger.engine
    tasks.ask(engine, "shop", [PULL])
    (task,) = tasks.in_hand_or_due(engine)
    with ThreadPoolExecutor(4) as pool:
        (turn,) = filter(None, pool.map(lambda n: tasks.claim(engine, task, f"worker {n}"), range(8)))

    tasks.ask(engine, "shop", [PULL])
    assert tasks.claim(engine, task, "another") is None
    tasks.release(engine, turn, None, datetime.now(UTC) + timedelta(hours=1))

    (task,) = tasks.in_hand_or_due(engine)
    tasks.release(engine, tasks.claim(engine, task, "another"), None, None)
    assert tasks.tasks_of(engine, "shop", TaskKind.PULL) == []


def served_in_order(waiting, slots):
    """With turns that end in the order in which they began."""
    known, served, order = (
        [Task(str(n), name, TaskKind.PULL, "", None, None, None, 0, False, Notes()) for n, name in enumerate(waiting)],
        {},
        "",
    )
    while known:
        while task := next_task(known, slots, "me", served):
            known = [*(each for each in known if each is not task), replace(task, turn="t", worker="me")]
            order += task.repository
            served[task.repository] = len(order)
        known.remove(next(each for each in known if each.turn))
        order += "."
    return order


@pytest.mark.parametrize(
    ("waiting", "slots", "expected"),
    [
        pytest.param("aaabc", 1, "a.b.c.a.a.", id="repositories-take-turns"),
        pytest.param("aaaaa", 4, "aaa.a.a...", id="a-slot-stays-free-for-another-repository"),
        pytest.param("aaaab", 4, "aba.a.a...", id="a-backlog-holds-up-nobody"),
    ],
)
def test_a_busy_repository_starves_no_other(waiting, slots, expected):
    assert served_in_order(waiting, slots) == expected


def test_a_task_rests_only_in_a_flood_and_not_for_long():
    in_vain = [(second, "flooded") for second in range(5)] + [(4, "calm")]
    assert [resting(in_vain, now) for now in (5, 10)] == [{"flooded"}, set()]


def test_the_sweep_comes_on_monday_at_seven_once_even_after_a_stop(ledger, monkeypatch):
    monkeypatch.setattr(workflows, "forget_ended", lambda before: None)

    def is_asked_at(day, hour, minute=0):
        calendar.do_what_is_due(ledger.engine, MANDATE, datetime(2027, 3, day, hour, minute, tzinfo=UTC))
        asked = tasks.tasks_of(ledger.engine, MANDATE.repositories[0].repository, TaskKind.SWEEP)
        for task in asked:
            tasks.release(ledger.engine, tasks.claim(ledger.engine, task, "me"), None, None)
        return bool(asked)

    moments = [(2, 9), (8, 6, 59), (8, 7), (8, 7, 1), (24, 12), (24, 13)]  # the 8th is a Monday
    assert [is_asked_at(*each) for each in moments] == [False, False, True, False, True, False]
    assert len(tasks.tasks_of(ledger.engine, MANDATE.repositories[0].repository, TaskKind.RECONCILE)) == 1


def test_a_silent_worker_is_dead_only_once_we_have_outlived_it(ledger, monkeypatch):
    monkeypatch.setattr(watch, "BEAT_SECONDS", 0)
    engine, watching = ledger.engine, watch.Watch(Worker("me", ledger.engine, MANDATE), state_home())
    for name in ("me", "silent", "lively"):
        workers.beat(engine, name)
    for _ in range(40):  # as after an outage, when nobody could beat
        watching.look()
    assert set(workers.beats(engine)) == {"me", "silent", "lively"}

    for _ in range(31):
        workers.beat(engine, "me")
        workers.beat(engine, "lively")
        watching.look()
    assert set(workers.beats(engine)) == {"me", "lively"}


@pytest.mark.parametrize(
    ("text", "url", "words"),
    [
        ('[server]\nsweep = "on Mondays"', None, "server.sweep"),
        ("[server]\nrepositorys = []", None, "did you mean repositories"),
        ("", "https://example.com/acme/shop/pulls/1", "list the repository"),
        ("", "https://example.com/acme/shop", "needs GITEA_TOKEN"),
    ],
)
def test_what_is_wrong_with_the_operators_settings_is_said_at_the_start(text, url, words, tmp_path, monkeypatch):
    monkeypatch.setenv("GITEA_SERVER_URL", "https://example.com")
    monkeypatch.delenv("GITEA_TOKEN", raising=False)
    (tmp_path / "operator.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        scope_from(tmp_path / "operator.toml", [url] if url else [], publish=True, apply=False, run=True)
