"""NUnit's XML, versions 2 and 3."""

from ci_resolver.diagnosis.reports.xml_tree import Element, parse
from ci_resolver.runners.shared.reports import Case, Problem, Report, Rows, Status, any_failed

_FAILED = {"failed", "failure", "error", "cancelled"}
_NOT_RUN = {"skipped", "ignored", "inconclusive", "notrunnable", "explicit"}


def read(text: str) -> Report:
    root = parse(text)
    elements = [element for element in root.walk() if element.tag == "test-case"]
    cases = [_case(element) for element in elements]
    problems = [
        Problem(rule="reported-suite-failure", text=_failure(suite), subject=_name(suite))
        for suite in root.walk()
        if suite.tag == "test-suite" and _failed_by_itself(suite)
    ]
    is_invalid = any(each.get("result") == "NotRunnable" or each.get("label") == "Invalid" for each in elements)
    states_failure = _status(root) is Status.FAILED or any(map(root.number, ("failed", "failures", "errors")))
    return Report(cases, problems, is_doubtful=is_invalid or (states_failure and not any_failed(cases)))


def _case(element: Element) -> Case:
    return Case(name=_name(element), status=_status(element), line=element.line, details=_failure(element))


def _name(element: Element) -> str:
    return element.get("fullname") or element.get("name")


def _status(element: Element) -> Status:
    result = element.get("result").lower()
    if result in _FAILED:
        return Status.FAILED
    if result in _NOT_RUN or element.get("executed").lower() == "false":
        return Status.SKIPPED
    # Before 2.5 there was no `result`.
    if element.get("success").lower() == "false" or (not result and element.named("failure")):
        return Status.FAILED
    return Status.PASSED


def _failure(element: Element) -> Rows:
    message = element.rows("failure", "message") or element.rows("reason", "message")
    return [*message, *element.rows("failure", "stack-trace")]


def _failed_by_itself(suite: Element) -> bool:
    """In its set-up or teardown, or because it did not load: nothing inside it shows the failure."""
    if _status(suite) is not Status.FAILED or not _failure(suite):
        return False
    inside = (each for each in suite.walk() if each is not suite and each.tag in ("test-case", "test-suite"))
    return suite.get("site") == "TearDown" or all(_status(each) is not Status.FAILED for each in inside)
