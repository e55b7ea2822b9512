"""Telling a report's format from how it starts. It is a runner's own, or named by the module that reads it."""

import json
import re

from ci_resolver.runners import all_runners
from ci_resolver.runners.protocol import Runner
from ci_resolver.runners.shared.reports import Unreadable

_XML_ROOTS = {
    "testsuites": "junit",
    "testsuite": "junit",
    "TestRun": "trx",
    "test-run": "nunit",
    "test-results": "nunit",
    "test-suite": "nunit",
    "assemblies": "xunit",
    "assembly": "xunit",
}
_XML_START = r"(?s)(?:\s|<\?[^>]*>|<!--.*?-->)*+<(?:(!DOCTYPE)\s+|[\w.-]+:)?([\w.-]+)(?=[\s>/\[])"

_SARIF_MARK = (
    r'"\$schema"\s*:\s*"[^"]*sarif|"2\.1\.0"\s*,\s*"runs"'
    r'|"runs"\s*:\s*\[\s*\{\s*"(?:tool|results|invocations|artifacts|automationDetails|columnKind)"'
)
_CTRF_MARK = r'"reportFormat"\s*:\s*"CTRF"|"results"\s*:\s*\{\s*"(?:tool|summary|tests|environment)"\s*:\s*[{\[]'
# For each format: the keys that its document can start with, and what else it must hold.
_JSON_DOCUMENTS = (
    ("sarif", r"\$schema|version|runs|properties", _SARIF_MARK),
    ("ctrf", r"\$schema|results|report\w+|specVersion|runId|timestamp|generatedBy|extra|insights|baseline", _CTRF_MARK),
)

_TAP_OPENING = r"(?m)^(?:TAP version \d+ *$|1\.\.\d+ *(?:#|$)|(?:not )?ok(?: +\d+\b| +- | *$)|Bail out!)"
_NOT_TAP = r"(?m)^(?!TAP version |1\.\.\d|(?:not )?ok\b|Bail out!|pragma [+-]|[#\s}]|---|\.\.\.|$)"

_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"
_DECLARES_LATIN = rb"""(?i)<\?xml[^>]*encoding=["'](?:iso-8859-1|windows-1252)"""
_SNIFFED = 64 * 1024


def decoded(data: bytes) -> str:
    """The text with its line feeds, and without colours and the carriage returns before them."""
    encoding = "cp1252" if re.match(_DECLARES_LATIN, data[:200]) else json.detect_encoding(data)
    text = data.decode(encoding, errors="replace").replace("\r\n", "\n")
    return re.sub(_COLOUR, "", text) if "\x1b" in text else text


def format_of(text: str, *, could_be_log: bool) -> str | Runner | None:
    """What was handed over as a report may have other output mixed in; what could be a log may not."""
    start = text[:_SNIFFED].lstrip()
    if start.startswith("<"):
        return _xml_format(text, could_be_log)
    if runner := next((each for each in all_runners() if each.is_event_stream(start, could_be_log=could_be_log)), None):
        return runner
    if start.startswith("{"):
        return None if could_be_log and _continues_after_json(start) else _json_format(text.lstrip())
    if could_be_log:
        return "tap" if _is_only_tap(start) else None
    return "tap" if re.search(_TAP_OPENING, text) else None


def _xml_format(text: str, could_be_log: bool) -> str | None:
    root = re.match(_XML_START, text)
    if root is None:
        return None
    if root[1]:
        # Any XML reader refuses a DTD, whatever root it names.
        return None if could_be_log and root[2].lower() == "html" else "junit"
    if root[2] not in _XML_ROOTS and not could_be_log:
        raise Unreadable(f"its root is <{root[2][:40]}>, which no known format has")
    if could_be_log and root[2] in _XML_ROOTS:
        _, closing, rest = text.rpartition(f"</{root[2]}>")
        if closing and rest.strip() and "<" not in rest and "\n" in rest.lstrip():
            return None
    return _XML_ROOTS.get(root[2])


def _json_format(text: str) -> str | Runner | None:
    documents: list[tuple[str | Runner, str, str]] = [*_JSON_DOCUMENTS]
    documents += [(runner, *runner.json_report) for runner in all_runners() if runner.json_report]
    for known, first_key, mark in documents:
        if re.match(rf'\{{\s*"(?:{first_key})"', text) and re.search(mark, text):
            return known
    return None


def _continues_after_json(head: str) -> bool:
    try:
        _, end = json.JSONDecoder(strict=False).raw_decode(head)
    except (ValueError, RecursionError):
        return False
    return bool(head[end:].strip())


def _is_only_tap(head: str) -> bool:
    if not head.startswith(("TAP ", "1..", "ok", "not ok", "#", "Bail out!")):
        return False
    # The head may end in the first letters of a line.
    whole_lines, _, last = head.rpartition("\n")
    checked = whole_lines if len(last) < len("TAP version ") else head
    return re.search(_TAP_OPENING, head) is not None and re.search(_NOT_TAP, checked) is None
