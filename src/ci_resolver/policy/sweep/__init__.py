"""From a window of the default branch's CI to ranked findings, and at most one issue."""

from ci_resolver.policy.sweep.ranking import assess

__all__ = ["assess"]
