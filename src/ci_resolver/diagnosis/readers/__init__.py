"""One reader for each multi-line format. To add one, write a module with a trigger and a `read`, and list it here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import re2

from ci_resolver.diagnosis.lines import Lines
from ci_resolver.diagnosis.readers import (
    crashes,
    eslint,
    formatters,
    go_testing,
    go_tools,
    jest,
    located,
    mocha,
    node_runner,
    pytest,
    ruff,
    rust,
    type_checkers,
    unittest,
    vitest,
)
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
TEST_RUNNERS = (
    Reader(pytest.TRIGGER, pytest.read),
    Reader(unittest.TRIGGER, unittest.read),
    Reader(node_runner.TAP_TRIGGER, node_runner.read_tap),
    Reader(vitest.TRIGGER, vitest.read),
    Reader(jest.TRIGGER, jest.read),
    Reader(node_runner.SPEC_TRIGGER, node_runner.read_spec),
    Reader(mocha.TRIGGER, mocha.read),
    Reader(go_testing.TRIGGER, go_testing.read),
    Reader(rust.TEST_TRIGGER, rust.read_tests),
)
CHECKERS = (
    Reader(type_checkers.MYPY_TRIGGER, type_checkers.read_mypy),
    Reader(type_checkers.TSC_TRIGGER, type_checkers.read_tsc),
    Reader(formatters.BLACK_TRIGGER, formatters.read_black),
    Reader(ruff.TRIGGER, ruff.read),
    Reader(eslint.TRIGGER, eslint.read),
    Reader(rust.BUILD_TRIGGER, rust.read_build),
    Reader(go_tools.BUILD_TRIGGER, go_tools.read_build),
    Reader(formatters.PRETTIER_TRIGGER, formatters.read_prettier),
    Reader(go_tools.FORMAT_TRIGGER, go_tools.read_format),
)
# Forms that belong to no one tool, and that a passing test may well print.
UNATTRIBUTED = (
    Reader(crashes.PYTHON_TRIGGER, crashes.read_python),
    Reader(crashes.NODE_TRIGGER, crashes.read_node),
    Reader(located.TRIGGER, located.read),
)
