"""Reports of tests and of analysis: reading them, and setting them beside the log."""

from importlib import import_module

from ci_resolver.diagnosis.reports.formats import decoded, format_of
from ci_resolver.domain.errors import InputError
from ci_resolver.redaction import sanitised
from ci_resolver.runners.shared.reports import Report, Unreadable

__all__ = ["Report", "is_report", "read_report"]

_HEAD = 64 * 1024


def is_report(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a report rather than a log."""
    return format_of(decoded(head[:_HEAD]), could_be_log=True) is not None


def read_report(data: bytes, name: str) -> Report:
    """Raises InputError for a report that cannot be read."""
    try:
        return _read(decoded(data))
    except Unreadable as cause:
        raise InputError("unreadable-report", sanitised(f"Cannot read the report {name}: {cause}.")) from None


def _read(text: str) -> Report:
    known = format_of(text, could_be_log=False)
    if known is None:
        raise Unreadable("it is empty, cut short or in no known format")
    if not isinstance(known, str):
        return known.read_report(text)
    # Parsers are slow to import, and most runs have no report.
    report: Report = import_module(f"{__name__}.{known}").read(text)
    return report
