"""A job's share of its pipeline's test report, as JUnit XML again."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from ci_resolver.forges.gitlab.models import Job, PipelineReport, Suite

_LEG = re.compile(r"(?:[\s:]+(?:\[.*\]|\d+[\s:/\\]+\d+)){1,3}\s*$")  # "test 1/3", "test: [3.12, linux]"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_TAGS = {"failed": "failure", "skipped": "skipped"}


def suite_of(job: Job, latest: Sequence[Job], report: PipelineReport) -> Suite | None:
    """GitLab pools the results of a parallel job's shards, and then none can be tied to one of them."""
    others = {name for each in latest if each.id != job.id and each.artifact("junit") for name in _names(each)}
    suites = {suite.name: suite for suite in report.test_suites if not suite.suite_error and suite.test_cases}
    return next((suites[name] for name in _names(job) if name in suites and name not in others), None)


def as_junit(suite: Suite) -> bytes:
    root = Element("testsuite", tests=str(len(suite.test_cases)))
    for case in suite.test_cases:
        told = {"name": case.name, "classname": case.classname, "file": case.file, "time": case.execution_time}
        element = SubElement(root, "testcase", {key: _text(value) for key, value in told.items() if value})
        element.tail = "\n"
        if case.status != "success":
            SubElement(element, _TAGS.get(case.status, "error")).text = _text([case.system_output, case.stack_trace])
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def _names(job: Job) -> tuple[str, str]:
    return job.name, _LEG.sub("", job.name)


def _text(value: object) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    return "" if value is None else _NOT_IN_XML.sub("", _COLOUR.sub("", str(value)))
