"""From a window of the default branch's CI to ranked findings, and at most one issue."""

from ci_resolver.sweep.findings.ranking import assess

__all__ = ["assess"]
