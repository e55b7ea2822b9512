"""xUnit.net's XML, versions 1 to 3."""

from ci_resolver.diagnosis.reports.xml_tree import Element, parse
from ci_resolver.domain.diagnosis import LogLine
from ci_resolver.runners.shared.reports import Case, Problem, Report, Rows, Status, any_failed, place, whole_number

_STATUSES = {"pass": Status.PASSED, "fail": Status.FAILED, "skip": Status.SKIPPED, "notrun": Status.SKIPPED}


def read(text: str) -> Report:
    root = parse(text)
    assemblies = root.named("assembly") or [root]
    cases = [_case(element) for element in root.walk() if element.tag == "test"]
    # Version 1 puts a fixture's failure in its class, and later ones in the assembly's errors.
    broken = [
        element
        for assembly in assemblies
        for element in [*assembly.at("errors", "error"), *assembly.named("class")]
        if element.tag == "error" or element.named("failure")
    ]
    problems = [
        Problem(
            rule="reported-suite-failure",
            text=_failure(element) or [LogLine(element.line, f"Error outside the tests: {element.get('type')}")],
            subject=element.get("name"),
        )
        for element in broken
    ]
    states_failures = any(assembly.number("failed") or assembly.number("errors") for assembly in assemblies)
    return Report(cases, problems, is_doubtful=states_failures and not any_failed(cases))


def _case(test: Element) -> Case:
    return Case(
        classname=test.get("type"),
        name=test.get("name").removeprefix(f"{test.get('type')}."),
        status=_STATUSES.get(test.get("result").lower(), Status.OTHER),
        line=test.line,
        location=place(_property(test, "source-file"), whole_number(_property(test, "source-line"))),
        details=_failure(test),
    )


def _property(test: Element, name: str) -> str:
    return test.get(name) or "".join(row.text.strip() for row in test.rows(name))


def _failure(element: Element) -> Rows:
    return [*element.rows("failure", "message"), *element.rows("failure", "stack-trace")]
