"""JUnit XML, in the dialects that runners write."""

import re
from collections.abc import Iterator

from ci_resolver.diagnosis.reports.xml_tree import Element, parse
from ci_resolver.domain.diagnosis import LogLine
from ci_resolver.runners import runner_for
from ci_resolver.runners.shared.reports import Case, Problem, Report, Rows, Status, any_failed, place

_SUITES = ("testsuites", "testsuite")
_FAULTS = ("failure", "error")
_EARLIER_TRIES = ("flakyFailure", "flakyError")
# GoogleTest, CTest and others say it in an attribute.
_NOT_RUN = {"disabled", "notrun", "skipped", "skip", "ignored", "pending", "untested", "suppressed"}
_FAILED = {"fail", "failed", "failure", "error", "errored"}
_SAYS_NOTHING = re.compile(r"(?i)(?:(?:test )?(?:fail(?:ed|ure)?|error)|exited with error code \d+)?\.?")


def read(text: str) -> Report:
    root = parse(text)
    suites = list(_suites(root, ()))
    cases = sorted((case for suite, names in suites for case in _cases(suite, names)), key=lambda case: case.line)
    problems = [_broken_suite(suite) for suite, _ in suites if suite.named(*_FAULTS)]
    states_failures = any(suite.number("failures") or suite.number("errors") for suite, _ in suites)
    # Some runners count an earlier try or a failing to-do in their totals.
    faults = (each for each in root.walk() if each.tag in _FAULTS + _EARLIER_TRIES)
    return Report(cases, problems, is_doubtful=states_failures and not any_failed(cases) and not any(faults))


def _suites(suite: Element, outer: tuple[str, ...]) -> Iterator[tuple[Element, tuple[str, ...]]]:
    names = (*outer, suite.get("name")) if suite.tag == "testsuite" else outer
    yield suite, names
    for inner in suite.named(*_SUITES):
        yield from _suites(inner, names)


def _cases(suite: Element, names: tuple[str, ...]) -> list[Case]:
    elements = suite.named("testcase")
    # Bazel wraps a whole program in one case, and gives its output to the suite.
    cases = [_case(element, names, suite if len(elements) == 1 else element, suite) for element in elements]
    return runner_for(suite.get("name")).junit_cases(cases, suite.number("tests") or 0)


def _case(element: Element, suites: tuple[str, ...], speaker: Element, suite: Element) -> Case:
    said = element.attributes
    if not element.children and "status" not in said and "result" not in said:  # nearly every case is a plain pass
        classname, name = said.get("classname", ""), said.get("name", "")
        return Case(suites=suites, classname=classname, name=name, status=Status.PASSED, line=element.line)
    status = _status(element)
    faults = element.named(*_FAULTS) or element.named(*_EARLIER_TRIES)[:1]
    message = [row for fault in faults for row in fault.attribute_rows("message")]
    details = [row for fault in faults for row in fault.rows() or fault.rows("stackTrace")]
    if not message and not details:
        message = [row for fault in faults for row in fault.attribute_rows("type")]
    if status is Status.FAILED and all(_SAYS_NOTHING.fullmatch(row.text) for row in message):
        details = details or list(_output(element) or _output(speaker))
        message = [] if details else message
    located = next((each for each in [*faults, element] if each.get("file")), suite)
    return Case(
        suites=suites,
        classname=element.get("classname"),
        name=element.get("name"),
        status=status,
        line=(faults[0] if faults else element).line,
        location=place(located.get("file"), located.number("line")),
        message=message,
        details=details,
    )


def _status(case: Element) -> Status:
    skips = case.named("skipped")
    stated = {case.get("status").lower(), case.get("result").lower()}
    if case.named(*_FAULTS):
        return Status.SKIPPED if any(skip.get("type") == "todo" for skip in skips) else Status.FAILED
    if skips or stated & _NOT_RUN:
        return Status.SKIPPED
    if stated & _FAILED:
        return Status.FAILED
    return Status.PASSED_ON_RETRY if case.named(*_EARLIER_TRIES) else Status.PASSED


def _output(element: Element) -> Rows:
    return [*element.rows("system-out"), *element.rows("system-err")]


def _broken_suite(suite: Element) -> Problem:
    fault = suite.named(*_FAULTS)[0]
    text = [*fault.attribute_rows("message"), *fault.rows()] or [LogLine(fault.line, "The suite failed")]
    return Problem(rule="reported-suite-failure", text=text, subject=suite.get("name"))
