"""Test reports: reading them, and setting them beside the log."""

import re

from ci_resolver.diagnosis.reports.model import Report

__all__ = ["Report", "is_report", "read_report"]

_PROLOGUE = re.compile(r"(?:\s|<\?[^>]*>|<!--.*?-->)*+", re.DOTALL)
_JUNIT_ROOT = re.compile(r"<(?:!DOCTYPE\s+)?testsuites?[\s>/\[]")


def is_report(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a report rather than a log."""
    text = _decoded(head)
    prologue = _PROLOGUE.match(text)
    return _JUNIT_ROOT.match(text, prologue.end() if prologue else 0) is not None


def read_report(data: bytes, name: str) -> Report:
    """Raises InputError for a report that cannot be read."""
    # The XML parser is slow to import, and most runs have no report.
    from ci_resolver.diagnosis.reports.junit import read_junit

    return read_junit(_decoded(data), name)


def _decoded(data: bytes) -> str:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", errors="replace")
    is_latin = re.match(rb"""(?i)<\?xml[^>]*encoding=["'](?:iso-8859-1|windows-1252)""", data[:200])
    return data.decode("cp1252" if is_latin else "utf-8-sig", errors="replace")
