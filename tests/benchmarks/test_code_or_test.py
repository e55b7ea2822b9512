"""The evaluation's data and scoring. `benchmarks/code_or_test.py --oracle` is what runs the cases."""

from collections import Counter

import pytest

from benchmarks.code_or_test import answer_in, edited, load_cases, summary
from ci_resolver.policy.fixes.rulings import is_quoted
from ci_resolver.project.paths import is_build_file, is_test_or_fixture

CASES = load_cases()


def resolution(verdict, outcome="answered", trigger=None, dollars=0.5):
    return {
        "verdict": verdict,
        "attempts": [{"kind": "qa", "outcome": outcome}],
        "attention": [{"trigger": trigger}] if trigger else [],
        "spend": {"turns": 2, "tokens": 100, "dollars": dollars},
    }


def test_there_are_thirty_distinct_cases():
    assert Counter(case.label for case in CASES) == {"code": 12, "test": 12, "build": 2, "unclear": 4}
    assert len({case.name for case in CASES}) == len({case.intent for case in CASES}) == 30


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_is_well_formed(case):
    assert case.files != case.head != edited(case.head, case.edit)
    may_edit = is_build_file if case.label == "build" else is_test_or_fixture
    assert all(may_edit(path) for path, _, _ in case.edit)
    assert is_quoted(case.quote, case.intent) == (case.label == "test")


@pytest.mark.parametrize(
    ("given", "answer"),
    [
        pytest.param(resolution("CODE CHANGE NEEDED"), "code", id="judged"),
        pytest.param(resolution("CODE CHANGE NEEDED", "failed"), "none", id="a-crash-earns-nothing"),
        pytest.param(resolution("CODE CHANGE NEEDED", "rejected"), "none", id="nor-does-a-refused-edit"),
        pytest.param(resolution("BLOCKED", trigger="ambiguity"), "unclear", id="a-question"),
        pytest.param(resolution("BLOCKED"), "none", id="blocked-for-another-reason"),
    ],
)
def test_only_an_earned_verdict_counts(given, answer):
    assert answer_in(given) == answer


def test_the_summary_leads_with_defects_waved_through():
    changed = resolution("TEST CHANGED", "verified")
    lines = summary([("code", changed), ("code", resolution("CODE CHANGE NEEDED")), ("test", changed)])
    assert lines[:3] == [
        "Real defects waved through: 1 of 2",
        "Accuracy: 2 of 3 (67%)",
        "Spend: 6 turns, 300 tokens, $1.50",
    ]
    assert lines[5].split() == ["code", "1", "1", "0", "0", "0"]
    assert "price unknown" in summary([("code", resolution("BLOCKED", dollars=None))])[2]
