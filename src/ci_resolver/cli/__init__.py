"""The command line."""

from ci_resolver.cli.boundary import main

__all__ = ["main"]
