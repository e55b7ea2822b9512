"""The failures in reports, each joined to the log's account of it."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ci_resolver.diagnosis.lines import clean, clean_lines
from ci_resolver.diagnosis.readers.pytest_blocks import pytest_trace
from ci_resolver.diagnosis.reading import Sighting
from ci_resolver.diagnosis.reports.model import Case, Report, Status
from ci_resolver.diagnosis.traces import javascript_trace, python_trace
from ci_resolver.domain.diagnosis import Frame, LogLine

_SEPARATORS = re.compile(r"\.py\b|[\s./:>›]+")
_SUBTEST = re.compile(r" [\[(].*[\])]$")
_PYTEST_ERROR = re.compile(r"(?m)^E   ")


@dataclass(frozen=True, kw_only=True)
class Reported(Sighting):
    names: tuple[str, ...]  # what the log's id for the test may end with, the most telling first


def reported_failures(reports: Sequence[Report], root: str | None) -> list[Reported]:
    return [_reported(case, root) for report in reports for case in report.cases if case.status is Status.FAILED]


def merge(reported: Sequence[Reported], logged: Sequence[Sighting], *, keep_unreported: bool) -> list[Sighting]:
    """The reported failures, as the log tells them where it does, and the log's other failures."""
    by_ending: dict[str, deque[int]] = defaultdict(deque)
    for index, sighting in enumerate(logged if reported else ()):
        name = sighting.test or sighting.unloaded or ""
        for form in {name, _SUBTEST.sub("", name)}:
            words = _key(form).split()
            for start in range(len(words)):
                by_ending[" ".join(words[start:])].append(index)

    matched: dict[int, Sighting] = {}
    only_reported: list[Sighting] = []
    for failure in reported:
        twin = _take(failure.names, by_ending, matched)
        if twin is None:
            only_reported.append(failure)
        elif logged[twin].frames or not failure.identity:
            matched[twin] = logged[twin]
        else:
            own = logged[twin]
            matched[twin] = replace(failure, test=own.test, unloaded=own.unloaded, error=own.error, block=own.block)
    kept = [matched.get(index, each) for index, each in enumerate(logged) if keep_unreported or index in matched]
    return [*kept, *only_reported] if matched else [*only_reported, *kept]


def _take(names: Sequence[str], by_ending: dict[str, deque[int]], matched: dict[int, Sighting]) -> int | None:
    for name in names:
        candidates = by_ending.get(_key(name))
        while candidates:
            if (index := candidates.popleft()) not in matched:
                return index
    return None


def _key(name: str) -> str:
    return " ".join(_SEPARATORS.sub(" ", name).split())


def _reported(case: Case, root: str | None) -> Reported:
    headline = case.message.strip().partition("\n")[0]
    is_pytest = case.suites[-1:] == ("pytest",) or _PYTEST_ERROR.search(case.details) is not None
    text = case.details.strip("\n") if is_pytest or headline in case.details else f"{case.message}\n{case.details}"
    block = clean_lines(text or case.message, root, case.line) or [LogLine(case.line, "")]
    if is_pytest:
        trace = pytest_trace(block)
    else:
        trace = python_trace(block) if "Traceback (most recent call last)" in text else javascript_trace(block)

    classname, name = clean(case.classname, root), clean(case.name, root)
    file = clean(case.file, root) if case.file else None
    names = [f"{classname} {name}"]
    if is_pytest and not classname:
        seen = trace.sighting("pytest", "pytest-collection", block, unloaded=name.replace(".", "/") + ".py")
    elif is_pytest:
        seen = trace.sighting("pytest", "pytest-failure", block, test=_node_id(classname, name))
    else:
        suites = [clean(suite, root) for suite in case.suites]
        # node:test calls every class "test", and Jest repeats the name.
        parents = suites if classname in ("", "test", name) else [classname]
        test = " > ".join(dict.fromkeys(filter(None, [*parents, name]))) or "unnamed test"
        seen = trace.sighting(None, "reported-failure", block, test=test)
        names += [test, name]
    seen = replace(seen, location=seen.where() or (Frame(file) if file else None))
    return Reported(**vars(seen), names=tuple(names))


def _node_id(classname: str, name: str) -> str:
    """pytest's id from the dotted form in its report, where only a capital tells a class from a module."""
    parts = classname.split(".")
    classes: list[str] = []
    while len(parts) > 1 and parts[-1][:1].isupper():
        classes.insert(0, parts.pop())
    return "::".join(["/".join(parts) + ".py", *classes, name])
