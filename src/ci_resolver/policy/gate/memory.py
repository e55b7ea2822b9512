"""The third proof: a failure stays open until something explains why it went away."""

from collections.abc import Iterator
from dataclasses import replace

from ci_resolver.domain.approvals import History, RedRun
from ci_resolver.domain.change import Change
from ci_resolver.domain.checks import Check
from ci_resolver.domain.diagnosis import NO_LOG, FailureClass, Symptom
from ci_resolver.domain.evidence import Evidence
from ci_resolver.domain.findings import Finding, FindingKind
from ci_resolver.domain.proofs import CrossCheck, Meaning
from ci_resolver.policy.gate.roll_call import leaf_of
from ci_resolver.policy.work import Work


def unexplained(check: Check, history: History) -> list[Evidence]:
    """Earlier runs whose failures nothing since could have mended. They count as runs of the head."""
    found = []
    for red in history.red_runs:
        if red.evidence.run.check == check.name and not red.edits:
            steps = tuple(
                replace(step, diagnosis=replace(step.diagnosis, symptoms=kept))
                for step in red.evidence.steps
                if step.index < len(check.all_steps)
                if (kept := tuple(each for each in step.diagnosis.symptoms if _outlives_an_idle_push(each, check)))
            )
            found += [replace(red.evidence, steps=steps)] if steps else []
    return found


def bent_tests(work: Work, crossed: CrossCheck) -> Iterator[Finding]:
    """Tests of the base's that failed earlier in this Change, and pass now because they were edited."""
    change, history = work.change, work.history
    once_red = {leaf_of(test) for tests in history.red_tests.values() for test in tests}
    changed = (each for each in crossed.breakages if each.meaning is Meaning.CHANGED)
    bent = {each.test: each.path for each in changed if each.test and leaf_of(each.test) in once_red}
    if crossed.limits or not crossed.checks:
        told = {case.symptom.test for trials in work.checks for case in trials.cases}
        told |= {each.test for each in crossed.breakages}
        earlier = (each for red in history.red_runs if _only_checks_changed(red, change) for each in red.symptoms)
        bent |= {
            each.test: _file_of(each)
            for each in earlier
            if each.test and each.test not in told and _is_old(each, change)
        }
    # The guard's own finding on a test that was red needs approval already, and so does an agent's edit.
    asked = {leaf_of(finding.test) for finding in change.findings if finding.test}
    reviewed = {path for edit in change.agent_edits for path in edit.paths}
    tests = sorted(test for test, path in bent.items() if leaf_of(test) not in asked and path not in reviewed)
    if tests:
        checks = (*change.verification, *change.partly_verification)
        edits = (
            line for hunk in change.hunks if hunk.path in checks for line in (hunk.path, *hunk.removed, *hunk.added)
        )
        more = f" and {len(tests) - 1} more" * (len(tests) > 1)
        message = f"{tests[0]}{more} failed earlier in this Change, and went green by an edit to the checks"
        yield Finding(
            FindingKind.FAILURE_UNEXPLAINED,
            bent[tests[0]] or checks[0],
            1,
            message,
            content="\n".join((*tests, *edits)),
        )


def _outlives_an_idle_push(symptom: Symptom, check: Check) -> bool:
    """Docs, formatting and commit messages are just what mends a linter's findings."""
    is_a_test_jobs = symptom.failure_class is FailureClass.UNKNOWN and bool(check.suite) and symptom.rule != NO_LOG
    return symptom.failure_class is FailureClass.TEST or is_a_test_jobs


def _only_checks_changed(red: RedRun, change: Change) -> bool:
    return bool(red.edits) and change.edits_product and set(red.edits) <= set(change.verification)


def _is_old(symptom: Symptom, change: Change) -> bool:
    """A test that the Change itself wrote may be mended freely."""
    return leaf_of(symptom.test or "") not in change.new_tests and _file_of(symptom) not in change.added_paths


def _file_of(symptom: Symptom) -> str:
    return symptom.frames[-1].path if symptom.frames else symptom.location.path if symptom.location else ""
