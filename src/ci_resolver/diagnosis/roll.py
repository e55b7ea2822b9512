"""The roll of a run: which tests really ran, passed or not. A skipped test is not on it."""

import re
from collections.abc import Iterator, Sequence

from ci_resolver.diagnosis.lines import clean
from ci_resolver.diagnosis.reports import Report
from ci_resolver.diagnosis.reports.model import Status

_RAN = re.compile(
    r" *(?:not )?ok \d+ (?:- )?(?P<tap>(?:(?! # (?i:skip|todo)).)+)$"
    r"| *--- (?:PASS|FAIL): (?P<go>\S+)"
    r"|test (?P<cargo>.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. (?:ok|FAILED)$"
    r"|(?P<unittest>\w+ \([\w.]+\)) \.\.\. .*(?:ok|FAIL|ERROR)$"
    r"| *[✓✔√✕✖×] (?!failing tests:|.*# TODO|\S+ \(\d+ tests?)(?P<ticked>.+?)(?: \(?[\d.]+ ?m?s\)?)?$"
)
# A docstring, or what the test prints, comes between its name and its outcome.
_UNITTEST_BREAK = re.compile(
    r"(?m)^(\w+ \([\w.]+\))(?:(?!\n\w+ \([\w.]+\))(?s:.)){0,5000}?"
    r"(?:\.\.\. |^)(ok|FAIL|ERROR|skipped.*|expected failure)$"
)
_FILE = re.compile(r"(?:PASS|FAIL) (\S+\.\w+)")
_A_WHOLE_FILE = re.compile(r"[\w./-]+\.[cm]?[jt]s")


def roll_of(log: bytes, reports: Sequence[Report], root: str | None) -> tuple[str, ...] | None:
    """None where neither the reports nor the log list the tests."""
    cases = [case for report in reports for case in report.cases]
    if cases:
        ran = (case for case in cases if case.status not in (Status.SKIPPED, Status.OTHER))
        return tuple(clean(" > ".join(filter(None, (case.classname, case.name))), root) for case in ran)
    return tuple(_listed_in(clean(log.decode(errors="replace"), root))) or None


def _listed_in(text: str) -> Iterator[str]:
    file = ""
    for line in _UNITTEST_BREAK.sub(r"\1 ... \2", text).split("\n"):
        if heading := _FILE.match(line):
            file = f"{heading[1].removeprefix('./')} > "
        elif len(line) < 1000 and (ran := _RAN.match(line)) and ran.lastgroup:
            name = ran[ran.lastgroup]
            if ran.lastgroup == "unittest":
                yield (
                    name.partition(" (")[2].rstrip(")").removesuffix(f".{name.partition(' ')[0]}")
                    + " > "
                    + name.partition(" ")[0]
                )
            elif not _A_WHOLE_FILE.fullmatch(name):  # node:test lists a file that has no tests as a test
                yield file + name
