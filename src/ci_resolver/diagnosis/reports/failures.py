"""What failed according to reports, cleaned and in the form that the engine takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ci_resolver.domain.diagnosis import FailureClass, Frame, LogLine, Symptom
from ci_resolver.runners import all_runners
from ci_resolver.runners.shared.lines import Lines, clean, clean_lines, excerpt
from ci_resolver.runners.shared.reports import Case, Problem, Report, Rows, Status
from ci_resolver.runners.shared.sightings import Sighting
from ci_resolver.runners.shared.signature import normalise
from ci_resolver.runners.shared.traces import Trace

_MAX_NAME = 1000
# A report is often read far from where it was written, so the folder that its paths are under is not known.
_FOLDER = r"(?<![\w.:/\\-])(?:file://)?(?:[A-Za-z]:)?[/\\](?:[\w.@+~ -]+[/\\])+(?=[\w.-]+\.\w{1,7}\b)"
_VOLATILE = (
    r"(?<=\.)(?:exs?|dart|swift|scala|mm?|cxx|t|pm|bats|lua|phpt|cs|vb|fs)(?::|,? line |:line )\d+"
    r"|(?<=\w@)[0-9a-f]{6,8}\b|(?<=' )\(\d+\)(?= panicked)"
)


@dataclass(frozen=True, kw_only=True)
class Reported(Sighting):
    names: tuple[str, ...]  # what the log's id for the test may end with, the most telling first

    def signature(self) -> str | None:
        location = self.where()
        portable = replace(
            self,
            test=self.test and re.sub(_FOLDER, "", self.test),
            unloaded=self.unloaded and re.sub(_FOLDER, "", self.unloaded),
            location=location and Frame(re.sub(r"^(?:[A-Za-z]:)?/(?:.*/)?", "", location.path.replace("\\", "/"))),
            identity=[re.sub(_VOLATILE, "", re.sub(_FOLDER, "", normalise(part))) for part in self.identity],
        )
        return Sighting.signature(portable)


def reported_failures(reports: Sequence[Report], root: str | None) -> list[Reported]:
    """Build errors first, since they are why other things did not run."""
    tests = [_failed_test(case, root) for report in reports for case in report.cases if case.status is Status.FAILED]
    problems = [_problem(problem, root) for report in reports for problem in report.problems]
    builds = [each for each in problems if each.failure_class is FailureClass.BUILD]
    return [*builds, *tests, *(each for each in problems if each.failure_class is not FailureClass.BUILD)]


def passed_on_retry(reports: Sequence[Report], root: str | None) -> tuple[Symptom, ...]:
    """They name their test in words only, so that nothing lists it as failing."""
    retried = [case for report in reports for case in report.cases if case.status is Status.PASSED_ON_RETRY]
    symptoms = []
    for case in retried:
        seen = _failed_test(case, root)
        cause = f": {seen.error.text.strip()}" if case.message or case.details else ""
        symptom = replace(
            seen.symptom(),
            failure_class=FailureClass.FLAKY,
            rule="passed-on-retry",
            error=LogLine(seen.error.line, f"{seen.test} passed only on retry{cause}"),
            test=None,
            advice="Find what makes the test fail now and then.",
        )
        symptoms.append(symptom)
    return tuple(symptoms)


def _failed_test(case: Case, root: str | None) -> Reported:
    classname, name = _name(case.classname, root), _name(case.name, root)
    rows = _account(case)
    block = _cleaned(rows, root)
    names, named = [f"{classname} {name}"], replace(case, classname=classname, name=name)
    seen = next(filter(None, (runner.reported_failure(named, block) for runner in all_runners())), None)
    if seen is None:
        # node:test calls every class "test", and Jest repeats the name.
        parents = [_name(suite, root) for suite in case.suites] if classname in ("", "test", name) else [classname]
        test = " > ".join(dict.fromkeys(filter(None, [*parents, name]))) or "unnamed test"
        seen = _trace(block).sighting(None, "reported-failure", block, test=test)
        seen = replace(seen, identity=seen.identity or ["failed without a message"])
        names += [test, name]
    return _placed(replace(seen, location=seen.where() or _frame(case.location, root)), rows, names)


def _account(case: Case) -> Rows:
    """The details, after the message unless they repeat it."""
    # XML turns the line feeds in an attribute into spaces.
    headline = next(("".join(row.text.split()) for row in case.message if row.text.strip()), "")
    has_error_lines = any(row.text.startswith("E   ") for row in case.details)
    repeats = has_error_lines or headline in "".join("".join(row.text.split()) for row in case.details)
    # Playwright heads each try with the test's place and name.
    details = [row for row in case.details if not (" › " in row.text and re.search(r":\d+:\d+ › ", row.text))]
    return [*([] if repeats else case.message), *details] or [LogLine(case.line, "failed without a message")]


def _problem(problem: Problem, root: str | None) -> Reported:
    block = _cleaned(problem.text, root)
    trace = _trace(block)
    subject = _name(problem.subject or "", root) or None
    seen = trace.sighting(problem.tool and _name(problem.tool, root), problem.rule, block, unloaded=subject)
    seen = replace(
        seen,
        failure_class=problem.failure_class,
        location=_frame(problem.location, root) or seen.where(),
        code=problem.code and _name(problem.code, root),
        # A finding may quote any error without having met it.
        message="" if problem.rule == "sarif-finding" else seen.message,
    )
    return _placed(seen, problem.text, [subject] if subject else [])


def _trace(block: Lines) -> Trace:
    # Its patterns take a while to compile, and most runs have no report.
    from ci_resolver.diagnosis.reports.stacks import trace_of

    return trace_of(block)


def _cleaned(rows: Rows, root: str | None) -> Lines:
    """Numbered by their place in `rows`, from 1, since readers of traces tell lines apart by number."""
    block = clean_lines("".join(f"{row.text}\n" for row in rows), root)
    return block[next((index for index, line in enumerate(block) if line.text), 0) :]


def _placed(seen: Sighting, rows: Rows, names: Sequence[str]) -> Reported:
    """With the report's own line numbers again."""
    error, *block = (
        LogLine(rows[line.line - 1].line, line.text) for line in [seen.error, *excerpt(seen.block, seen.error)]
    )
    return Reported(**vars(replace(seen, error=error, block=block)), names=tuple(names))


def _name(text: str, root: str | None) -> str:
    return clean(text, root).replace("\n", " ").strip()[:_MAX_NAME]


def _frame(frame: Frame | None, root: str | None) -> Frame | None:
    return frame and Frame(_name(frame.path, root).removeprefix("./"), frame.line)
