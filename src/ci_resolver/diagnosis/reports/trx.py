"""TRX, from `dotnet test` and Visual Studio."""

from collections.abc import Iterator

from ci_resolver.diagnosis.reports.xml_tree import Element, parse
from ci_resolver.domain.diagnosis import LogLine
from ci_resolver.runners.shared.reports import Case, Problem, Report, Status, any_failed

_STATUSES = {
    **dict.fromkeys(["Passed", "PassedButRunAborted", "Completed", "Warning"], Status.PASSED),
    # The schema's default outcome is Error, so that one may be left out.
    **dict.fromkeys(["Failed", "Error", "Timeout", ""], Status.FAILED),
}
_UNFINISHED = {"Aborted", "Disconnected", "InProgress", "NotRunnable", "PassedButRunAborted"}
_BROKEN_RUN = {"Failed", "Error", "Timeout", "Aborted", "Disconnected"}


def read(text: str) -> Report:
    root = parse(text)
    classes = {
        test.get("id"): method.get("className").partition(",")[0]
        for test in root.at("TestDefinitions", "UnitTest")
        for method in test.named("TestMethod")
    }
    results = [leaf for group in root.named("Results") for result in group.children for leaf in _leaves(result)]
    cases = [_case(result, classes.get(result.get("testId"), "")) for result in results]
    problems = [problem for summary in root.named("ResultSummary") for problem in _broken_run(summary, cases)]
    return Report(cases, problems, is_doubtful=any(result.get("outcome") in _UNFINISHED for result in results))


def _leaves(result: Element) -> Iterator[Element]:
    """The rows of a data-driven test stand for it, unless it failed and none of them did."""
    inner = [leaf for group in result.named("InnerResults") for row in group.children for leaf in _leaves(row)]
    yield from inner
    if not inner or (result.get("outcome") == "Failed" and all(_status(row) is not Status.FAILED for row in inner)):
        yield result


def _status(result: Element) -> Status:
    return _STATUSES.get(result.get("outcome"), Status.SKIPPED)


def _case(result: Element, classname: str) -> Case:
    return Case(
        classname=classname,
        name=result.get("testName").removeprefix(f"{classname}."),
        status=_status(result),
        line=result.line,
        details=[*result.rows("Output", "ErrorInfo", "Message"), *result.rows("Output", "ErrorInfo", "StackTrace")],
    )


def _broken_run(summary: Element, cases: list[Case]) -> Iterator[Problem]:
    if summary.get("outcome") not in _BROKEN_RUN:
        return
    errors = [info.rows("Text") for info in summary.at("RunInfos", "RunInfo") if info.get("outcome") in _BROKEN_RUN]
    # xUnit's adapter repeats each failed test here.
    errors = [error for error in errors if error and not error[0].text.endswith("[FAIL]")]
    if not errors and not any_failed(cases):
        errors = [[LogLine(summary.line, f"The run's outcome is {summary.get('outcome')}, and no test failed")]]
    for error in errors:
        yield Problem(rule="reported-run-failure", text=error)
