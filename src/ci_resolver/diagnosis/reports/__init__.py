"""Reports of tests and of analysis: reading them, and setting them beside the log."""

from importlib import import_module

from ci_resolver.diagnosis.reports.formats import decoded, format_of
from ci_resolver.diagnosis.reports.model import Report, Unreadable
from ci_resolver.domain.errors import InputError
from ci_resolver.redaction import sanitised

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
    module = format_of(text, could_be_log=False)
    if module is None:
        raise Unreadable("it is empty, cut short or in no known format")
    # Parsers are slow to import, and most runs have no report.
    report: Report = import_module(f"{__name__}.{module}").read(text)
    return report
