"""A job's reports and log as the tests that ran and those that failed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from xml.etree import ElementTree

from ci_resolver.diagnosis import Report, read_report
from ci_resolver.diagnosis.jobs.ended import failed_job
from ci_resolver.diagnosis.reports.failures import passed_on_retry, reported_failures
from ci_resolver.diagnosis.reports.formats import decoded, format_of
from ci_resolver.diagnosis.roll import roll_of
from ci_resolver.domain.diagnosis import NO_LOG, FailureClass, Symptom
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.evidence import CiDetails
from ci_resolver.domain.forge import JobOutput
from ci_resolver.domain.sweep import CheckRun, Fault

_RETRIED = " passed only on retry"
# A person mends these between two attempts, with nothing in the inputs to show for it.
_NEVER_FLAKY = (FailureClass.PERMISSION, FailureClass.MISSING_CAPABILITY, FailureClass.RELEASE, FailureClass.STALE)
_SILENT = {"system-out", "system-err", "properties"}


def with_results(run: CheckRun, output: JobOutput) -> tuple[CheckRun, list[str]]:
    """And what could not be read."""
    reports, passed, unread = [], [], []
    for name, data in output.reports:
        try:
            report, plain = _read(data, name)
        except InputError as error:
            unread.append(error.message)
        else:
            reports.append(report)
            passed += plain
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
    return replace(run, faults=faults, roll=(*passed, *(roll or ())) or None, lists_every_fault=is_complete), unread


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


def _read(data: bytes, name: str) -> tuple[Report, list[str]]:
    """Nearly all of a JUnit report is plain passes. Taking their names and reading only the rest is much faster."""
    with suppress(ElementTree.ParseError, InputError, RecursionError, ValueError):  # the full reader knows better
        text = decoded(data)
        if "<!DOCTYPE" not in text and format_of(text, could_be_log=False) == "junit":
            root = ElementTree.fromstring(text)
            passed = [each for suite in root.iter("testsuite") for each in _take_plain_passes(suite)]
            return read_report(ElementTree.tostring(root), name), passed
    return read_report(data, name), []


def _take_plain_passes(suite: ElementTree.Element) -> Iterator[str]:
    cases = suite.findall("testcase")
    names = [_name(case.get("classname"), case.get("name", "")) for case in cases]
    # pytest shows a rerun only by writing the case again.
    repeated = {name for name, count in Counter(names).items() if count > 1}
    kept = [child for child in suite if child.tag != "testcase"] + cases[:1]  # an empty suite would read as a fault
    for case, name in zip(cases[1:], names[1:], strict=True):
        if name in repeated or _says_more(case):
            kept.append(case)
        else:
            yield name
    if (stated := suite.get("tests", "")).isdecimal():
        suite.set("tests", str(max(0, int(stated) - len(suite) + len(kept))))
    suite[:] = kept


def _name(classname: str | None, name: str) -> str:
    return f"{classname} > {name}" if classname and name else classname or name


def _says_more(case: ElementTree.Element) -> bool:
    has_more = len(case) > 0 and any(child.tag not in _SILENT for child in case)
    return has_more or "status" in case.attrib or "result" in case.attrib
