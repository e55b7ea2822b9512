"""One reader for each multi-line format. To add one, write a module with a trigger and a `read`, and list it here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import re2

from ci_resolver.diagnosis.lines import Lines
from ci_resolver.diagnosis.readers import located, pytest, ruff
from ci_resolver.diagnosis.reading import Reading


@dataclass(frozen=True)
class Reader:
    trigger: str  # RE2, with ^ and $ at each line: the reader runs only on a log that holds it
    read: Callable[[Lines], Iterable[Reading]]

    def is_needed(self, text: bytes) -> bool:
        return _compiled(self.trigger).search(text) is not None


@cache
def _compiled(trigger: str) -> Any:
    return re2.compile(f"(?m){trigger}".encode())


# Readers run in this order, each on the lines that no earlier one claimed. Test runners come first, because a test
# can print anything.
TEST_RUNNERS = (Reader(pytest.TRIGGER, pytest.read),)
CHECKERS = (Reader(ruff.TRIGGER, ruff.read),)
# Forms that belong to no one tool, and that a passing test may well print.
UNATTRIBUTED = (Reader(located.TRIGGER, located.read),)
