from datetime import UTC, datetime

import pytest

from ci_resolver.domain.policy import Owner
from ci_resolver.replay.hindsight import standing_of, worst_first
from ci_resolver.replay.model import Fate, FixedBy, LaterOutcome, Replay, Replayed, Said
from ci_resolver.replay.views import as_markdown, replay_document

UNCHANGED = LaterOutcome(Fate.PASSED_UNCHANGED)


def fixed(by):
    return LaterOutcome(Fate.FIXED, fixed_by=FixedBy(by))


def replayed(check, owner, later, day=1):
    said = Said(Owner(owner), "Because.", None, None)
    return Replayed("topic", "a" * 40, check, datetime(2026, 1, day, tzinfo=UTC), "", said, later)


@pytest.mark.parametrize(
    ("owners", "later", "standing"),
    [
        ("base flake environment", fixed("change"), "wrongly-excused"),
        ("base flake environment", UNCHANGED, "agreed"),
        ("base flake environment", fixed("base"), "agreed"),
        ("base flake environment", fixed("other-files"), "agreed"),
        ("code test change", UNCHANGED, "wrongly-blamed"),
        ("code test change", fixed("base"), "wrongly-blamed"),
        ("code test change", fixed("change"), "agreed"),
        ("code test change", fixed("other-files"), "unknown"),
        ("code base", fixed("unclear"), "unknown"),
        ("code base", LaterOutcome(Fate.STILL_FAILING), "unknown"),
        ("code base", LaterOutcome(Fate.UNKNOWN), "unknown"),
        ("unknown", UNCHANGED, "unknown"),
        ("unknown", fixed("change"), "unknown"),
    ],
)
def test_standing(owners, later, standing):
    assert {standing_of(Owner(owner), later) for owner in owners.split()} == {standing}


def test_our_worst_mistakes_come_first_and_then_the_newest():
    failures = [
        replayed("old", "code", fixed("change"), day=2),
        replayed("new", "flake", UNCHANGED, day=9),
        replayed("open", "code", LaterOutcome(Fate.UNKNOWN)),
        replayed("blamed", "code", UNCHANGED),
        replayed("excused", "flake", fixed("change")),
    ]
    assert [each.check for each in worst_first(failures)] == ["excused", "blamed", "open", "new", "old"]


def test_a_jobs_name_stays_text_in_markdown():
    text = as_markdown(replay_document(Replay("shop", 14, 1, (replayed("a | @all\n<b>", "code", UNCHANGED),))))
    assert "| `a ¦ @all <b>` on `topic`" in text
    assert "0 wrongly excused, 1 wrongly blamed, 0 unknown, 0 agreed" in text
