from dataclasses import replace
from datetime import timedelta

import pytest

from ci_resolver.domain.errors import InputError
from ci_resolver.domain.forge import JobOutput
from ci_resolver.domain.incidents import TrackedFailure
from ci_resolver.domain.sweep import Fault, KnownIssue, Sources
from ci_resolver.sweep.findings.coverage_reports import read_coverage
from ci_resolver.sweep.findings.results import with_results
from tests.sweep.weeks import CLOCK, NOW, flake, found, run, swept, timed

RISING = [60 + 10 * n for n in range(12)]
OTHER = "tests/test_cart.py::test_total"
BOTH = {"roll": [CLOCK, OTHER], "lists_every_fault": True}
WEEKS = {
    "failed-and-passed-on-equal-inputs": (flake(), [("flaky", CLOCK)]),
    "fixed-by-the-next-commit": ([run(1, CLOCK), run(2)], []),
    "the-pass-left-the-test-out": ([run(1, CLOCK, **BOTH), run(1, roll=[OTHER])], []),
    "the-pass-was-a-selection": ([run(1, CLOCK), run(1, is_whole=False)], []),
    "passed-beside-a-real-failure": ([run(1, CLOCK, OTHER, **BOTH), run(1, OTHER, **BOTH)], [("flaky", CLOCK)]),
    "hidden-by-a-retry": ([run(1, faults=(Fault(CLOCK, "", passed_on_retry=True),))], [("flaky", CLOCK)]),
    "two-legs-are-one-finding": (flake(check="linux") + flake(check="mac"), [("flaky", CLOCK)]),
    "one-leg-fails-and-another-passes": ([run(1, CLOCK, check="mac"), run(1, check="linux")], []),
    "a-check-with-no-tests": (flake(None), [("flaky", "tests")]),
    "slowing": (timed(RISING), [("slowing", "tests")]),
    "its-step-is-named": (
        [run(n, seconds=s + 9, steps={"Set up": 9, "Build": s}) for n, s in enumerate(RISING)],
        [("slowing", "tests: Build")],
    ),
    "one-wild-run": (timed([60] * 11 + [900]), []),
    "faster": (timed(RISING[::-1]), []),
    "too-few-commits": (timed(RISING[::2]), []),
    "near-its-limit": (timed([550] * 3, limit=600), [("near-limit", "tests")]),
    "near-a-steps-limit": (
        timed([550] * 3, limit=6000, steps={"Build": 55}, step_limits={"Build": 60}),
        [("near-limit", "tests: Build")],
    ),
    "once-near-its-limit": (timed([100, 100, 590], limit=600), []),
    "never-fails": (timed([60] * 30), [("never-fails", "tests")]),
    "too-soon-to-ask": (timed([60] * 29), []),
    "failed-once": ([*timed([60] * 30), run(31, CLOCK)], []),
    "costliest-first": (
        [*timed([60] * 30, check="lint"), *flake(), *flake(OTHER, 2), *flake(OTHER, 3)],
        [("flaky", OTHER), ("flaky", CLOCK), ("never-fails", "lint")],
    ),
}


@pytest.mark.parametrize(("runs", "expected"), WEEKS.values(), ids=WEEKS)
def test_what_the_runs_show(runs, expected):
    assert found(swept(runs)) == expected


def test_a_check_that_stops_changes_is_not_idle():
    assert found(swept(timed([60] * 30), failed_on_changes={"tests"})) == []


def test_a_rate_leaves_out_failures_that_may_be_real():
    share = swept([*flake(), run(2, CLOCK), run(3), run(4)]).findings[0].share
    assert (share.part, share.whole, share.interval[0] < 0.25 < share.interval[1]) == (1, 4, True)


def test_a_reports_plain_passes_and_retries_are_both_read():
    cases = ["<testcase name='first'/>", "<testcase name='plain'/>", "<testcase name='off'><skipped/></testcase>"]
    cases += ["<testcase name='retried'><flakyFailure message='timed out'/></testcase>"]
    reports = (("a.xml", f"<testsuite tests='4'>{''.join(cases)}</testsuite>".encode()), ("b.xml", b"<testsuite"))
    read, unread = with_results(run(1), JobOutput(b"", reports=reports))
    assert (sorted(read.roll), found(swept([read]))) == (["first", "plain", "retried"], [("flaky", "retried")])
    assert ["b.xml" in note for note in unread] == [True]


LCOV = "SF:/build/src/tax.py\n" + "".join(f"DA:{n},{int(n < 3)}\n" for n in range(1, 11))
COBERTURA = (
    "<!DOCTYPE coverage SYSTEM 'coverage.dtd'><coverage><sources><source>/build/src</source></sources>"
    "<packages><package><classes><class filename='tax.py'><lines>"
    + "".join(f"<line number='{n}' hits='{int(n < 3)}'/>" for n in range(1, 11))
    + "</lines></class></classes></package></packages></coverage>"
)
CODE = {"src/tax.py": "", "src/cart.py": "", "tests/test_shop.py": "import cart"}
GAPS = {
    "often-changed-and-unreached": ({}, 3, [], [("untested", "src/tax.py")]),
    "seldom-changed": ({}, 2, [], []),
    "reached-through-other-code": ({"src/cart.py": "from . import tax"}, 3, [], []),
    "lcov": ({}, 3, [LCOV], [("low-coverage", "src/tax.py")]),
    "cobertura": ({}, 0, [COBERTURA], [("low-coverage", "src/tax.py")]),
    "another-report-covers-it": ({}, 3, [COBERTURA, LCOV.replace(",0", ",1")], []),
}


@pytest.mark.parametrize(("edits", "changes", "reports", "expected"), GAPS.values(), ids=GAPS)
def test_gaps(edits, changes, reports, expected):
    sources = Sources(CODE.keys(), dict.fromkeys(CODE, changes), CODE | edits)
    assert found(swept(sources=sources, coverage=[read_coverage(it.encode(), "it") for it in reports])) == expected


@pytest.mark.parametrize("data", [b"", b"\xff\0", b"<coverage", b"<!DOCTYPE coverage [<!ENTITY a 'b'>]><coverage/>"])
def test_a_bad_coverage_report_is_an_error(data):
    with pytest.raises(InputError, match="coverage report"):
        read_coverage(data, "it")


WEEK = [*flake(), *timed([60] * 30, check="lint")]
FLAKY, IDLE = (each.key for each in swept(WEEK).findings)
OLD = NOW - timedelta(days=7)
ISSUES = {
    "the-costliest": ([], FLAKY),
    "ours-tracks-it": ([KnownIssue("1", (FLAKY,))], IDLE),
    "a-person-tracks-it": ([KnownIssue("1", text="test_clock hangs")], IDLE),
    "another-tests-issue": ([KnownIssue("1", text="test_clock_skew hangs")], FLAKY),
    "one-was-filed-this-week": ([KnownIssue("1", (FLAKY,), swept_at=NOW - timedelta(days=5))], None),
    "a-flake-came-back": ([KnownIssue("1", (FLAKY,), is_open=False, swept_at=OLD)], FLAKY),
    "a-question-was-answered": (
        [KnownIssue("1", (FLAKY,)), KnownIssue("2", (IDLE,), is_open=False, swept_at=OLD)],
        None,
    ),
}


@pytest.mark.parametrize(("issues", "key"), ISSUES.values(), ids=ISSUES)
def test_the_one_issue(issues, key):
    sweep = swept(WEEK, issues=issues)
    assert (sweep.issue and sweep.issue.key, bool(sweep.why_no_issue)) == (key, key is None)


def test_a_flake_that_only_our_issue_knows_is_listed_once():
    issue = KnownIssue("1", (FLAKY,), flakes=(TrackedFailure(FLAKY, "tests", "", CLOCK, is_flake=True),), sightings=2)
    assert found(swept(issues=[issue])) == found(swept(flake(), issues=[issue])) == [("flaky", CLOCK)]
    assert found(swept(issues=[replace(issue, sightings=0), replace(issue, is_open=False)])) == []
