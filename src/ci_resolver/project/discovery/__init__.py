"""Finding a repository's checks in its CI files and in what it documents."""

from ci_resolver.project.discovery.plan import discover
from ci_resolver.project.discovery.steps import analyse_step, harm_in

__all__ = ["analyse_step", "discover", "harm_in"]
