"""The JSON that Jest and Vitest write."""

from ci_resolver.diagnosis.reports.json_tree import Node, parse
from ci_resolver.diagnosis.reports.model import Case, Problem, Report, Status, any_failed, place, rows

_STATUSES = {"passed": Status.PASSED, "failed": Status.FAILED}


def read(text: str) -> Report:
    root = parse(text)
    cases: list[Case] = []
    problems = []
    for file in root.required("testResults"):
        own = [_case(test, file.text("name")) for test in file.children("assertionResults")]
        cases += own
        if file.text("status") == "failed" and not any_failed(own):
            said = [row for row in file.rows("message") if "● Test suite failed to run" not in row.text]
            said = said or rows("The test file failed to run", file.line)
            name = file.text("name")
            problems.append(Problem(rule="reported-suite-failure", text=said, subject=name, location=place(name)))
    return Report(cases, problems, is_doubtful=root.flag("success") is False or bool(root.flag("wasInterrupted")))


def _case(test: Node, path: str) -> Case:
    status = _STATUSES.get(test.text("status"), Status.SKIPPED)
    was_retried = (test.number("invocations") or 1) > 1 or test.texts("failureMessages")
    return Case(
        suites=tuple(test.texts("ancestorTitles")),
        name=test.text("title"),
        status=Status.PASSED_ON_RETRY if status is Status.PASSED and was_retried else status,
        line=test.line,
        location=place(path, test.child("location").number("line")),
        details=test.rows("failureMessages") or test.rows("retryReasons"),
    )
