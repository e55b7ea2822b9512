"""Mocha's JSON reporter."""

from ci_resolver.diagnosis.reports.json_tree import Node, parse
from ci_resolver.diagnosis.reports.model import Case, Report, Status, any_failed, place

# "tests" leaves out hooks that failed, and does not say how a test ended.
_LISTS = {"failures": Status.FAILED, "passes": Status.PASSED, "pending": Status.SKIPPED}


def read(text: str) -> Report:
    root = parse(text)
    cases = [_case(test, status) for key, status in _LISTS.items() for test in root.required(key)]
    return Report(cases, is_doubtful=bool(root.child("stats").number("failures")) and not any_failed(cases))


def _case(test: Node, status: Status) -> Case:
    return Case(
        name=test.text("fullTitle") or test.text("title"),
        status=Status.PASSED_ON_RETRY if status is Status.PASSED and test.number("currentRetry") else status,
        line=test.line,
        location=place(test.text("file")),
        message=test.child("err").rows("message"),
        details=test.child("err").rows("stack"),
    )
