"""RSpec's JSON formatter."""

from ci_resolver.diagnosis.reports.json_tree import Node, parse
from ci_resolver.diagnosis.reports.model import Case, Problem, Report, Status, any_failed, place, rows

_STATUSES = {"passed": Status.PASSED, "failed": Status.FAILED, "pending": Status.SKIPPED}


def read(text: str) -> Report:
    root = parse(text)
    summary = root.child("summary")
    cases = [_case(example) for example in root.required("examples")]
    problems = []
    if summary.number("errors_outside_of_examples_count"):
        said = root.rows("messages") or rows("An error occurred outside of examples", summary.line)
        problems.append(Problem(rule="reported-run-failure", text=said))
    return Report(cases, problems, is_doubtful=bool(summary.number("failure_count")) and not any_failed(cases))


def _case(example: Node) -> Case:
    exception = example.child("exception")
    return Case(
        name=example.text("full_description"),
        status=_STATUSES.get(example.text("status"), Status.OTHER),
        line=example.line,
        location=place(example.text("file_path"), example.number("line_number")),
        details=[*exception.rows("message"), *exception.rows("backtrace")],
    )
