"""All the findings in order of cost, what the evidence was too thin for, and the one issue to file."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from ci_resolver.domain.incidents import TrackedFailure
from ci_resolver.domain.resolution import Issue
from ci_resolver.domain.sweep import LABEL, CheckRun, Concern, Gathered, KnownIssue, Sweep, SweepFinding
from ci_resolver.policy.gate.issues import names_failure
from ci_resolver.redaction import fenced, sanitised
from ci_resolver.sweep.findings.flakes import flakes, flakes_in_issues
from ci_resolver.sweep.findings.gaps import low_coverage, measured_files, untested
from ci_resolver.sweep.findings.timing import (
    FEWEST_FOR_A_QUESTION,
    FEWEST_FOR_A_TREND,
    near_limit,
    never_fails,
    slowing,
)

_MOST_OF_A_KIND = 20
_QUIET = timedelta(days=6)  # under a week, since a weekly schedule drifts
_ASKED_ONCE = (Concern.NEVER_FAILS, Concern.UNTESTED, Concern.LOW_COVERAGE)


def assess(seen: Gathered) -> Sweep:
    by_check: dict[str, list[CheckRun]] = defaultdict(list)
    for run in sorted(seen.runs, key=lambda run: run.at):
        by_check[run.check].append(run)
    measured = measured_files(seen.coverage, seen.sources.paths)
    found = [*flakes(by_check, seen.days), *low_coverage(measured, seen.sources), *untested(measured, seen.sources)]
    found += flakes_in_issues(seen.issues, {each.key for each in found}, seen.days)
    for check, runs in by_check.items():
        found += [*slowing(check, runs, seen.days), *near_limit(check, runs, seen.days)]
        if check not in seen.failed_on_changes:
            found += never_fails(check, runs, seen.days)
    findings, counts = [], Counter[Concern]()
    for finding in sorted(found, key=lambda each: (-each.minutes, each.subject)):
        counts[finding.concern] += 1
        if counts[finding.concern] <= _MOST_OF_A_KIND:
            findings.append(_for_showing(finding, seen.issues))
    cut = [
        f"Only the costliest {_MOST_OF_A_KIND} of {count} findings of the kind {concern} are listed."
        for concern, count in counts.items()
        if count > _MOST_OF_A_KIND
    ]
    unread = dict.fromkeys(map(_clean, [*seen.unread, *_blind_spots(seen, by_check, bool(measured)), *cut]))
    return Sweep(
        _clean(seen.repository),
        _clean(seen.branch),
        seen.until,
        seen.days,
        len(seen.runs),
        sum(not run.passed for run in seen.runs),
        sum(len(run.roll or ()) for run in seen.runs),
        tuple(findings),
        tuple(unread),
        *_to_file(findings, seen),
    )


def _for_showing(finding: SweepFinding, issues: Sequence[KnownIssue]) -> SweepFinding:
    issue = next((each for each in issues if each.is_open and finding.key in each.keys), None)
    # A person's issue may name the test. A name of one plain word would match anything.
    if issue is None and finding.concern is Concern.FLAKY and re.search(r"::| > |_|[a-z][A-Z]", finding.subject):
        tracked = TrackedFailure(finding.key, "", "", finding.subject)
        issue = next((each for each in issues if each.is_open and names_failure(each.text, tracked)), None)
    issue = issue and replace(issue, text="", flakes=())  # they are not redacted, and a sweep is stored
    return replace(finding, subject=_clean(finding.subject), evidence=tuple(map(_clean, finding.evidence)), issue=issue)


def _clean(text: str) -> str:
    return " ".join(sanitised(text.encode(errors="replace").decode()).split())[:1000]


def _blind_spots(seen: Gathered, by_check: dict[str, list[CheckRun]], has_coverage: bool) -> Iterator[str]:
    commits = {check: len({run.commit for run in runs}) for check, runs in by_check.items()}
    passed_on = {(run.check, run.inputs) for run in seen.runs if run.passed}
    lacks = {
        "Failed and passed on equal inputs, but no log shows a flake": [
            check
            for check, runs in by_check.items()
            if any(not (run.passed or run.faults) and (check, run.inputs) in passed_on for run in runs)
        ],
        "No list of tests was read, so a pass on retry would not show": [
            check for check, runs in by_check.items() if not any(run.roll for run in runs)
        ],
        f"Timed on under {FEWEST_FOR_A_TREND} commits, too few for a trend": [
            check
            for check, runs in by_check.items()
            if len({run.commit for run in runs if run.passed and run.is_whole and run.seconds}) < FEWEST_FOR_A_TREND
        ],
        f"Run on under {FEWEST_FOR_A_QUESTION} commits, too few to ask whether it can fail": [
            check
            for check, runs in by_check.items()
            if commits[check] < FEWEST_FOR_A_QUESTION and all(run.passed for run in runs)
        ],
        "No time limit is known": [check for check, runs in by_check.items() if not runs[-1].limit],
    }
    if not by_check:
        yield f"No run of {seen.branch} was read, so nothing is known of flakes or times."
    for lack, checks in lacks.items():
        if checks:
            yield f"{lack}: {', '.join(checks[:5])}" + f" and {len(checks) - 5} more" * (len(checks) > 5) + "."
    if not seen.coverage:
        yield "No coverage report was found; give one with --coverage."
    elif not has_coverage:
        yield "The coverage reports name no file of this repository."


def _to_file(findings: Sequence[SweepFinding], seen: Gathered) -> tuple[Issue | None, str]:
    # Else each repeat would file the next finding down.
    if recent := next((each for each in seen.issues if each.swept_at and seen.until - each.swept_at < _QUIET), None):
        return None, f"A sweep has already filed issue {recent.id} this week."
    answered = {key for each in seen.issues if each.swept_at and not each.is_open for key in each.keys}
    for finding in findings:
        if finding.issue is None and not (finding.concern in _ASKED_ONCE and finding.key in answered):
            return _issue(finding, seen.days), ""
    return None, "Every finding has had its issue." if findings else "There is nothing to file."


def _issue(finding: SweepFinding, days: int) -> Issue:
    body = [
        fenced(finding.subject, "text"),
        finding.summary,
        fenced("\n".join(finding.evidence), "text"),
        f"At about {finding.minutes:.1f} minutes a week, this is the costliest finding without an issue "
        f"in a sweep of the default branch's last {days} days.",
    ]
    title = f"{title_of(finding.concern)}{'' if finding.concern is Concern.NEVER_FAILS else ':'} {finding.subject}"
    labels = ("ci-resolver", LABEL, *["flaky"] * (finding.concern is Concern.FLAKY))
    return Issue(finding.key, title, "\n\n".join(body), labels)


def title_of(concern: Concern) -> str:
    match concern:
        case Concern.FLAKY:
            return "Flaky"
        case Concern.SLOWING:
            return "Slowing"
        case Concern.NEAR_LIMIT:
            return "Near its time limit"
        case Concern.NEVER_FAILS:
            return "Can it fail?"
        case Concern.LOW_COVERAGE:
            return "Little covered"
        case Concern.UNTESTED:
            return "No test reaches"
