"""RE2 over bytes. It takes linear time whatever the log or the rule, and invalid UTF-8 cannot end a match early."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import re2

_SET_MEMORY = 64 * 1024 * 1024


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.log_errors = False
    return options


@cache
def compiled(pattern: str) -> Any:
    return re2.compile(pattern.encode(), _options())


def pattern_set(patterns: Iterable[str]) -> Any:
    """Its `Match` gives the positions of all the patterns that occur in a text, or None."""
    options = _options()
    options.max_mem = _SET_MEMORY
    options.never_capture = True
    together = re2.Set.SearchSet(options)
    for pattern in patterns:
        together.Add(pattern.encode())
    together.Compile()
    return together
