"""When an incident is over."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.evidence import Evidence, Side
from ci_resolver.domain.findings import Finding, FindingKind, Level
from ci_resolver.domain.incidents import TrackedFailure
from ci_resolver.domain.resolution import Resolution
from ci_resolver.policy.gate.roll_call import executed, leaf_of
from ci_resolver.policy.owner.flake_rates import Rate

_EVENT = re.compile(r" \((?:push|schedule|pull_request|merge_request_event|workflow_dispatch)\)$")
_SILENCES = (
    FindingKind.CHECK_REMOVED,
    FindingKind.FAILURE_ALLOWED,
    FindingKind.CHECK_RETRIED,
    FindingKind.CHECK_RELAXED,
    FindingKind.TESTS_DESELECTED,
    FindingKind.TEST_DELETED,
    FindingKind.TEST_SKIPPED,
)


def why_over(tracked: TrackedFailure, triage: Resolution, since: Sequence[Finding], passes: int) -> str | None:
    """`since` is what the guard sees between the commit where it showed and now; `passes` is its check's streak."""
    name, runs = leaf_of(tracked.test or ""), _runs_of(tracked, triage)
    if tracked.source or not runs or any(item.outcome is not Outcome.PASSED for item in runs):
        return None
    steps = [step for item in runs for step in item.steps]
    was_reworded = any(each.kind is FindingKind.POLICY_EDITED for each in since)
    is_told = any(step.roll for step in steps) or (was_reworded and not any(step.diagnosis.counts for step in steps))
    if name and is_told and not any(_ran(name, item) for item in runs):
        return None  # a test that no longer runs has not passed
    others_left = any(each.test and each.test.rpartition(" > ")[2] != name for each in since)
    if name and not is_told and max(map(executed, runs)) < tracked.tests_run and not others_left:
        return None  # totals are all that it gives, and they have fallen
    about_it = (each for each in since if each.test is None or not name or each.test.rpartition(" > ")[2] == name)
    if any(each.level is Level.WEAKENS and (each.test or each.kind in _SILENCES) for each in about_it):
        return None
    passed = f"{runs[0].run.check} passed at {triage.change.head}"
    if not tracked.is_flake:
        return passed
    wanted = Rate(tracked.failed, tracked.runs).passes_to_clear
    return f"{passed}, and {passes} times in a row, which its rate makes unlikely by luck" if passes >= wanted else None


def _runs_of(tracked: TrackedFailure, triage: Resolution) -> list[Evidence]:
    """Those of its check; if that is gone, those that ran its test."""
    at_head = [item for item in triage.evidence if item.run.side is Side.HEAD]
    names = {
        check.name
        for check in triage.plan.checks
        if check.workflow == tracked.workflow
        and _job_in(check.name, check.workflow) == _job_in(tracked.check, check.workflow)
    }
    if names or not tracked.test:
        return [item for item in at_head if item.run.check in names]
    return [item for item in at_head if _ran(leaf_of(tracked.test), item)]


def _job_in(check: str, workflow: str) -> str:
    """A check's name tells its workflow and event only while another job has the same name."""
    return _EVENT.sub("", check.removeprefix(f"{PurePosixPath(workflow).stem} / ")) if workflow else check


def _ran(leaf: str, item: Evidence) -> bool:
    return any(leaf_of(test) == leaf for step in item.steps for test in step.roll or ())
