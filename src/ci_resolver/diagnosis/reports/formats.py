"""Telling a report's format from how it starts. A format is named by the module that reads it."""

import re

from ci_resolver.diagnosis.reports.model import Unreadable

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

# Before its first event, go test may print downloads, compiler errors and one stray line, but no echoed command.
_GO_OUTPUT = r"(?:(?:go: .*|# \S.*|\S+\.go:\d+.*|\t.*|FAIL\t.*| *)\n)*+"
_GO_PREAMBLE = rf"{_GO_OUTPUT}(?:(?![{{$+>#\[:\d]|Run|.*\b(?:go|gotestsum|make) ).*\n{_GO_OUTPUT})?"
_ANY_PREAMBLE = r"(?:[^{\n].*\n|\n)*+"
_GO_EVENT = r'\{ ?(?="(?:Time|Action|ImportPath|Package)").*"Action": ?"[a-z-]+"'
_DART_EVENT = r'\{(?=.*"protocolVersion").*"type": ?"start"'

_SARIF_MARK = (
    r'"\$schema"\s*:\s*"[^"]*sarif|"2\.1\.0"\s*,\s*"runs"'
    r'|"runs"\s*:\s*\[\s*\{\s*"(?:tool|results|invocations|artifacts|automationDetails|columnKind)"'
)
_CTRF_MARK = r'"reportFormat"\s*:\s*"CTRF"|"results"\s*:\s*\{\s*"(?:tool|summary|tests|environment)"\s*:\s*[{\[]'
# For each format: the keys that its document can start with, and what else it must hold.
_JSON_DOCUMENTS = (
    ("sarif", r"\$schema|version|runs|properties", _SARIF_MARK),
    ("ctrf", r"\$schema|results|report\w+|specVersion|runId|timestamp|generatedBy|extra|insights|baseline", _CTRF_MARK),
    ("mocha", "stats", r'"passes"\s*:\s*\d+\s*,\s*"pending"'),
    ("rspec", "version|messages|seed|examples", r'"examples"\s*:\s*\[\s*(?:\]|\{\s*"(?:id|description)")'),
    ("jest", r"num\w+", r'"numTotalTests"'),
)

_TAP_OPENING = r"(?m)^(?:TAP version \d+ *$|1\.\.\d+ *(?:#|$)|(?:not )?ok(?: +\d+\b| +- | *$)|Bail out!)"
_NOT_TAP = r"(?m)^(?!TAP version |1\.\.\d|(?:not )?ok\b|Bail out!|pragma [+-]|[#\s}]|---|\.\.\.|$)"

_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"
_LATIN = rb"""(?i)<\?xml[^>]*encoding=["'](?:iso-8859-1|windows-1252)"""
_SNIFFED = 64 * 1024


def decoded(data: bytes) -> str:
    """The text with its line feeds, and without colours and the carriage returns before them."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        encoding = "utf-16"
    elif data[1:4:2] == b"\0\0" or data[0:3:2] == b"\0\0":
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    else:
        encoding = "cp1252" if data.startswith(b"<?") and re.match(_LATIN, data[:200]) else "utf-8-sig"
    text = data.decode(encoding, errors="replace").replace("\r\n", "\n")
    return re.sub(_COLOUR, "", text) if "\x1b" in text else text


def format_of(text: str, *, could_be_log: bool) -> str | None:
    """What was handed over as a report may have other output mixed in; what could be a log may not."""
    start = text[:_SNIFFED].lstrip()
    if start.startswith("<"):
        return _xml_format(text, could_be_log)
    if '"Action"' in start and re.match((_GO_PREAMBLE if could_be_log else _ANY_PREAMBLE) + _GO_EVENT, start):
        return "go_test"
    if '"protocolVersion"' in start and re.match(("" if could_be_log else _ANY_PREAMBLE) + _DART_EVENT, start):
        return "dart"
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


def _json_format(text: str) -> str | None:
    for module, first_key, mark in _JSON_DOCUMENTS:
        if re.match(rf'\{{\s*"(?:{first_key})"', text) and re.search(mark, text):
            return module
    return None


def _continues_after_json(head: str) -> bool:
    import json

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
