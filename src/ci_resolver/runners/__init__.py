"""One file for each test tool. To add one, write a `Runner` and call it `RUNNER`; nothing else lists them."""

import pkgutil
from functools import cache, lru_cache
from importlib import import_module

from ci_resolver.runners.protocol import Runner


@cache
def all_runners() -> tuple[Runner, ...]:
    """In the order in which they read a log."""
    names = (each.name for each in pkgutil.iter_modules(__path__) if each.name not in ("protocol", "shared"))
    runners: list[Runner] = [import_module(f"{__name__}.{name}").RUNNER for name in names]
    return tuple(sorted(runners, key=lambda runner: runner.rank))


@lru_cache(maxsize=256)
def runner_for(tool: str | None) -> Runner:
    """By its name or one of its commands. Any other tool gets a runner that can do nothing."""
    return next((each for each in all_runners() if tool in (each.name, *each.commands)), _Unknown())


class _Unknown(Runner):
    name = ""
