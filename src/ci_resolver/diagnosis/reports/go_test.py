"""The events of `go test -json`."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from ci_resolver.diagnosis.reports.json_tree import Node, events
from ci_resolver.diagnosis.reports.model import Case, Problem, Report, Rows, Status, Unreadable, any_failed, rows
from ci_resolver.diagnosis.reports.stray_output import hints_at_failure
from ci_resolver.domain.diagnosis import FailureClass, LogLine

_ENDINGS = {"pass": Status.PASSED, "bench": Status.PASSED, "fail": Status.FAILED, "skip": Status.SKIPPED}
_UNBUILT = re.compile(r"FAIL\t(\S+) \[(?:build|setup) failed\]")
_COMPILER_ERROR = re.compile(r"(?:vet: )?\S+\.go:\d+:")
_FRAMING = re.compile(r"\s*(?:=== [A-Z]+ |--- [A-Z]+: |(?:PASS|FAIL)$|(?:FAIL|ok  )\t|exit status \d|coverage: )")
_PANIC = re.compile(r"panic: |fatal error: ")


@dataclass
class _Run:
    """One run of one package's tests. The test named "" is the package itself."""

    package: str
    said: defaultdict[str, list[LogLine]] = field(default_factory=lambda: defaultdict(list))
    statuses: dict[str, Status | None] = field(default_factory=dict)  # None while it runs
    lines: dict[str, int] = field(default_factory=dict)

    def record(self, event: Node) -> None:
        test, action = event.text("Test"), event.text("Action")
        if action == "output":
            self.said[test] += event.rows("Output")
        elif test and (action == "run" or action in _ENDINGS) and self.statuses.get(test) is not Status.FAILED:
            self.statuses[test], self.lines[test] = _ENDINGS.get(action), event.line


def read(text: str) -> Report:
    running: dict[str, _Run] = {}
    cases: dict[tuple[str, str], Case] = {}
    problems: list[Problem] = []
    stray: list[LogLine] = []
    built: defaultdict[str, list[LogLine]] = defaultdict(list)
    unbuilt: dict[str, LogLine] = {}
    for event in events(text):
        if isinstance(event, LogLine):
            stray.append(event)
        elif event.text("Action") == "build-output":
            built[event.text("ImportPath")] += event.rows("Output")
        elif event.text("Action") == "build-fail":
            unbuilt[event.text("ImportPath")] = LogLine(event.line, "The build failed")
        elif event.text("Action"):
            package = event.text("Package")
            run = running.setdefault(package, _Run(package))
            run.record(event)
            if event.text("Action") in _ENDINGS and not event.text("Test"):
                del running[package]
                problems += _finish(run, event, cases, stray)
    # Before Go 1.24, build errors were not events.
    unbuilt = unbuilt or {match[1]: row for row in stray if (match := _UNBUILT.match(row.text))}
    if running and not unbuilt:
        raise Unreadable(f"it is cut short: the package {next(iter(running))[:200]} has no result")
    builds = [
        _build_failure(path, built[path] or _under_heading(stray, path) or [row]) for path, row in unbuilt.items()
    ]
    if builds:
        problems = [problem for problem in problems if problem.failure_class is not FailureClass.BUILD]
    return Report(list(cases.values()), [*builds, *problems], is_doubtful=hints_at_failure(stray))


def _finish(run: _Run, ending: Node, cases: dict[tuple[str, str], Case], stray: Rows) -> list[Problem]:
    """Adds the run's tests to `cases`, and returns what failed besides them."""
    has_failed = ending.text("Action") == "fail"
    own = _cases(run, has_failed)
    for case in own:
        earlier = cases.get((run.package, case.name))
        if earlier and earlier.status in (Status.FAILED, Status.PASSED_ON_RETRY) and case.status is not Status.FAILED:
            case = replace(earlier, status=Status.PASSED_ON_RETRY) if case.status is Status.PASSED else earlier
        cases[run.package, case.name] = case
    if not has_failed or any_failed(own):
        return []
    verdict = rows(f"The package {run.package} failed, and none of its tests did", ending.line)
    if ending.text("FailedBuild") or any(_UNBUILT.match(row.text) for row in run.said[""]):
        return [_build_failure(run.package, _under_heading(stray, run.package) or run.said[""] or verdict)]
    text = _panic(run) or _spoken(run.said[""]) or verdict
    return [Problem(rule="reported-run-failure", text=text, subject=run.package, tool="go test")]


def _cases(run: _Run, has_failed: bool) -> list[Case]:
    # A timeout, a panic or a call of os.Exit leaves tests without an ending. So does every benchmark.
    panic = _panic(run) if has_failed else []
    has_culprit = Status.FAILED in run.statuses.values()
    cases = []
    for test, status in run.statuses.items():
        said = run.said[test]
        if status is None and (not has_failed or (test.startswith("Benchmark") and not _has_panic(said))):
            status = Status.PASSED
        elif status is None:
            is_paused = any(row.text.startswith("=== PAUSE") for row in said[-1:])
            status = Status.OTHER if is_paused and (panic or has_culprit) else Status.FAILED
            said = said if _has_panic(said) else [*said, *panic]
        cases.append(Case(classname=run.package, name=test, status=status, line=run.lines[test], details=said))
    # A parent fails with its subtests: the first error is theirs.
    parents = {case.name.rpartition("/")[0] for case in cases if case.status is Status.FAILED}
    return sorted(cases, key=lambda case: (case.name in parents and not _spoken(case.details), case.line))


def _panic(run: _Run) -> Rows:
    """It can be filed under any test, or under none."""
    for said in run.said.values():
        for index, row in enumerate(said):
            if _PANIC.match(row.text):
                return said[index:]
    return []


def _has_panic(said: Rows) -> bool:
    return any(_PANIC.match(row.text) for row in said)


def _spoken(said: Rows) -> Rows:
    return [row for row in said if not _FRAMING.match(row.text)]


def _under_heading(stray: Rows, package: str) -> Rows:
    """What the compiler said of the package, or else of any: the error may be in one that it imports."""
    start = next((index for index, row in enumerate(stray) if row.text.split()[:2] == ["#", package]), 0)
    return [row for row in stray[start:] if _COMPILER_ERROR.match(row.text)][:1]


def _build_failure(import_path: str, said: Rows) -> Problem:
    return Problem(
        rule="go-build",
        failure_class=FailureClass.BUILD,
        text=[row for row in said if not row.text.startswith("# ")] or said,
        subject=import_path.partition(" ")[0],
        tool="go",
    )
