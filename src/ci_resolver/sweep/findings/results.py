"""A job's reports and log as the tests that ran and those that failed."""

from collections.abc import Sequence
from dataclasses import replace

from ci_resolver.diagnosis import read_report
from ci_resolver.diagnosis.jobs.ended import failed_job
from ci_resolver.diagnosis.reports.failures import passed_on_retry, reported_failures
from ci_resolver.diagnosis.roll import roll_of
from ci_resolver.domain.diagnosis import NO_LOG, FailureClass, Symptom
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.evidence import CiDetails
from ci_resolver.domain.forge import JobOutput
from ci_resolver.domain.sweep import CheckRun, Fault

_RETRIED = " passed only on retry"
# A person mends these between two attempts, with nothing in the inputs to show for it.
_NEVER_FLAKY = (FailureClass.PERMISSION, FailureClass.MISSING_CAPABILITY, FailureClass.RELEASE, FailureClass.STALE)


def with_results(run: CheckRun, output: JobOutput) -> tuple[CheckRun, list[str]]:
    """And what could not be read."""
    reports, unread = [], []
    for name, data in output.reports:
        try:
            reports.append(read_report(data, name))
        except InputError as error:
            unread.append(error.message)
    retried = passed_on_retry(reports, None)
    if run.passed:  # a step may have been allowed to fail
        symptoms = [each.symptom() for each in reported_failures(reports, None) if each.test]
        roll, is_complete = roll_of(b"", reports, None), True
    else:
        diagnosis, roll = failed_job(output.log or b"", reports, CiDetails(reasons=output.reasons), ())
        symptoms, is_complete = list(diagnosis.symptoms), diagnosis.complete
        if not output.log and not reports:
            unread.append(f"A failed run of {run.check} has no log.")
    faults = faults_of([*symptoms, *retried])
    return replace(run, faults=faults, roll=roll or None, lists_every_fault=is_complete), unread


def faults_of(symptoms: Sequence[Symptom]) -> tuple[Fault, ...]:
    faults: dict[str | None, Fault] = {}
    for each in symptoms:
        test, retried, cause = each.error.text.partition(_RETRIED)
        if each.rule == "passed-on-retry" and retried:
            faults.setdefault(test, Fault(test, cause.removeprefix(": ") or retried.strip(), each.flake_hint, True))
        elif each.rule != NO_LOG and each.failure_class not in _NEVER_FLAKY:
            faults.setdefault(each.test, Fault(each.test, each.error.text.strip()[:200], each.flake_hint))
    if any(fault.test and not fault.passed_on_retry for fault in faults.values()):
        faults.pop(None, None)
    return tuple(faults.values())
