"""`dart test` and `flutter test`, through the events of their JSON reporter."""

import re
from collections import defaultdict
from dataclasses import replace

from ci_resolver.domain.diagnosis import LogLine
from ci_resolver.runners.protocol import Runner
from ci_resolver.runners.shared.json_tree import Node, events
from ci_resolver.runners.shared.reports import Case, Report, Status, Unreadable, any_failed, place
from ci_resolver.runners.shared.stray_output import ANY_PREAMBLE

_Id = int | None


class Dart(Runner):
    name, language = "dart test", "dart"

    def is_event_stream(self, start: str, *, could_be_log: bool) -> bool:
        first_event = ("" if could_be_log else ANY_PREAMBLE) + r'\{(?=.*"protocolVersion").*"type": ?"start"'
        return '"protocolVersion"' in start and re.match(first_event, start) is not None

    def read_report(self, text: str) -> Report:
        return _read_report(text)


RUNNER = Dart()


def _read_report(text: str) -> Report:
    paths: dict[_Id, str] = {}
    started: dict[_Id, Case] = {}
    ended: dict[_Id, Node] = {}
    errors: defaultdict[_Id, list[LogLine]] = defaultdict(list)
    printed: defaultdict[_Id, list[LogLine]] = defaultdict(list)
    failed_late: set[_Id] = set()
    totals: list[int] = []
    suite_count = done = None
    for event in events(text):
        if isinstance(event, LogLine):
            continue
        test_id = event.number("testID")
        match event.text("type"):
            case "suite":
                paths[event.child("suite").number("id")] = event.child("suite").text("path")
            case "allSuites":
                suite_count = event.number("count")
            case "group" if event.child("group").number("parentID") is None:
                totals.append(event.child("group").number("testCount") or 0)
            case "testStart":
                started[event.child("test").number("id")] = _started(event.child("test"), paths)
            case "print":
                printed[test_id] += event.rows("message")
            case "error":
                errors[test_id] += [*event.rows("error"), *event.rows("stackTrace")]
                failed_late |= {test_id} & ended.keys()
            case "testDone":
                ended[test_id] = event
            case "done":
                done = event
            case _:
                pass
    cases = []
    for test_id, case in started.items():
        ending, error = ended.get(test_id), errors[test_id]
        status = Status.FAILED if test_id in failed_late else _status(ending, had_error=bool(error))
        # Flutter prints the exception, and reports only that there was one.
        is_elsewhere = error and error[0].text.startswith("Test failed. See exception logs")
        # Loading a file and setUpAll are hidden tests, which count only if they fail.
        if status is Status.FAILED or not (ending and ending.flag("hidden")):
            cases.append(replace(case, status=status, details=(is_elsewhere and printed[test_id]) or error))
    # Older Flutter ends a failed run without "done". Only the announced totals show that nothing is missing.
    is_whole = len(totals) == suite_count and len(cases) >= sum(totals) and started.keys() == ended.keys()
    if done is None and not (is_whole and any_failed(cases)):
        raise Unreadable('it is cut short: it has no "done" event')
    return Report(cases, is_doubtful=done is None or not done.flag("success"))


def _started(test: Node, paths: dict[_Id, str]) -> Case:
    location = place(paths.get(test.number("suiteID")), test.number("root_line") or test.number("line"))
    return Case(name=test.text("name"), status=Status.OTHER, line=test.line, location=location)


def _status(ending: Node | None, *, had_error: bool) -> Status:
    if ending is None:
        return Status.FAILED if had_error else Status.OTHER
    if ending.text("result") != "success":
        return Status.FAILED
    if ending.flag("skipped"):
        return Status.SKIPPED
    return Status.PASSED_ON_RETRY if had_error else Status.PASSED
