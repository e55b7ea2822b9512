"""JUnit XML, in the dialects that runners write."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from ci_resolver.diagnosis.reports.model import Case, Report, Status
from ci_resolver.domain.errors import InputError
from ci_resolver.redaction import printable, redact

# XML forbids these even as references, and runners write them all the same.
_ESCAPE_REFERENCE = re.compile(r"&#(?:27|x0*1[bB]);|#x1B")
_CONTROL_REFERENCE = re.compile(
    r"&#(?:x0*(?:[0-8bcefBCEF]|1[0-9a-fA-F])|0*(?:[0-8]|1[124-9]|2\d|3[01]));|[\ufffe\uffff]"
)
_SUITES = ("testsuites", "testsuite")


class _LineNotingBuilder(TreeBuilder):
    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[Element, int] = {}
        self.expat: Any = None

    def start(self, tag: Any, attrs: Any, /) -> Element:
        element = super().start(tag, attrs)
        self.lines[element] = self.expat.CurrentLineNumber
        return element


def read_junit(text: str, name: str) -> Report:
    builder = _LineNotingBuilder()
    parser = DefusedXMLParser(target=builder, forbid_dtd=True)
    builder.expat = parser.parser
    try:
        parser.feed(printable(_CONTROL_REFERENCE.sub("", _ESCAPE_REFERENCE.sub("\x1b", text))).lstrip(" \t\n"))
        root = parser.close()
    except DefusedXmlException:
        raise _unreadable(name, "it has a DTD, which is not allowed") from None
    except ParseError as error:
        raise _unreadable(name, f"it is cut short or not well-formed XML ({error})") from None
    if root.tag not in _SUITES:
        raise _unreadable(name, f"its root is <{root.tag[:40]}>, not <testsuites> or <testsuite>")
    return Report(name, tuple(_without_repeats(list(_cases(root, builder.lines)))))


def _unreadable(name: str, cause: str) -> InputError:
    return InputError("unreadable-report", redact(printable(f"Cannot read the test report {name}: {cause}.")))


def _cases(root: Element, lines: dict[Element, int]) -> Iterator[Case]:
    pending: list[tuple[Element, tuple[str, ...]]] = [(root, ())]
    while pending:
        element, suites = pending.pop()
        if element.tag == "testcase":
            yield _case(element, suites, lines)
        elif element.tag in _SUITES:
            inner = (*suites[-20:], _safe(element.get("name"))) if element.tag == "testsuite" else suites
            pending += [(child, inner) for child in reversed(element)]
            # A suite that broke in its set-up may hold the error itself.
            if any(child.tag in ("error", "failure") for child in element):
                yield _case(element, suites, lines)


def _case(element: Element, suites: tuple[str, ...], lines: dict[Element, int]) -> Case:
    tags = {child.tag for child in element}
    faults = [child for child in element if child.tag in ("failure", "error")]
    is_todo = any(child.tag == "skipped" and child.get("type") == "todo" for child in element)
    if faults and not is_todo:
        status = Status.FAILED
    elif "skipped" in tags:
        status = Status.SKIPPED
    else:
        status = Status.PASSED_ON_RETRY if tags & {"flakyFailure", "flakyError"} else Status.PASSED
    return Case(
        suites=suites,
        classname=_safe(element.get("classname")),
        name=_safe(element.get("name")),
        status=status,
        file=_safe(element.get("file")) or None,
        message=_safe("\n".join(fault.get("message") or fault.get("type") or "" for fault in faults)),
        details=_safe("\n".join(fault.text or "" for fault in faults)),
        line=lines[faults[0] if faults else element],
    )


def _safe(text: str | None) -> str:
    return redact(printable(text)) if text else ""


def _without_repeats(cases: list[Case]) -> list[Case]:
    """pytest writes a test again for an error in its teardown, and as an empty case for each try that it reran."""
    kept: dict[object, Case] = {}
    for index, case in enumerate(cases):
        key = (case.classname, case.name) if case.suites[-1:] == ("pytest",) else index
        earlier = kept.get(key)
        if earlier and earlier.status is Status.FAILED:
            case = replace(earlier, details=f"{earlier.details}\n{case.details}")
        elif earlier and case.status is Status.PASSED:
            case = replace(case, status=Status.PASSED_ON_RETRY)
        kept[key] = case
    return list(kept.values())
