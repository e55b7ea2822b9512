"""Saying what is under way, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from ci_resolver.redaction import printable
from ci_resolver.render.screen import Screen, console_for


@contextmanager
def live_progress() -> Iterator[Callable[[str], None]]:
    """A spinner with a clock on a terminal; elsewhere, a line for each step."""
    console = console_for(sys.stderr)
    if not sys.stderr.isatty() or console.is_dumb_terminal:
        yield Screen(sys.stderr).line
        return
    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("Reading the repository")
        yield lambda message: progress.reset(task, description=printable(message))
