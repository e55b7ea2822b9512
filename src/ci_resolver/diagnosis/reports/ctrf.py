"""The Common Test Report Format."""

from ci_resolver.runners.shared.json_tree import Node, parse
from ci_resolver.runners.shared.reports import Case, Report, Status, any_failed, place

_STATUSES = {"passed": Status.PASSED, "failed": Status.FAILED, "skipped": Status.SKIPPED, "pending": Status.SKIPPED}


def read(text: str) -> Report:
    results = parse(text).child("results")
    cases = [_case(test) for test in results.required("tests")]
    return Report(cases, is_doubtful=bool(results.child("summary").number("failed")) and not any_failed(cases))


def _case(test: Node) -> Case:
    status = _STATUSES.get(test.text("status"), Status.OTHER)
    failed_tries = [attempt for attempt in test.children("retryAttempts") if attempt.text("status") == "failed"]
    telling = test
    if status is Status.PASSED and (test.flag("flaky") or test.number("retries") or failed_tries):
        status, telling = Status.PASSED_ON_RETRY, next(iter(failed_tries), test)
    return Case(
        suites=tuple(test.texts("suite")),
        name=test.text("name"),
        status=status,
        line=test.line,
        location=place(test.text("filePath"), test.number("line")),
        message=telling.rows("message"),
        details=telling.rows("trace"),
    )
