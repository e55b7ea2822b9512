"""From a command's output and test reports to what failed, one symptom for each failure."""

from ci_resolver.diagnosis.engine import diagnose
from ci_resolver.diagnosis.reports import Report, is_report, read_report

__all__ = ["Report", "diagnose", "is_report", "read_report"]
