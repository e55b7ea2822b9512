"""Readers of the multi-line output of tools that are not test runners.

To add one, write a module and its trigger, and list it here.
"""

from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

from ci_resolver.diagnosis.readers import triggers
from ci_resolver.runners.shared.lines import Lines
from ci_resolver.runners.shared.sightings import ToolRun


class Reader(NamedTuple):
    trigger: str
    module: str  # loaded when it is needed: compiling every reader's patterns takes longer than reading most logs
    function: str

    def read_output(self, lines: Lines) -> Iterable[ToolRun]:
        runs: Iterable[ToolRun] = getattr(import_module(f"{__name__}.{self.module}"), self.function)(lines)
        return runs


# Readers run in this order, each on the lines that no earlier one claimed.
CHECKERS = (
    Reader(triggers.PRE_COMMIT, "pre_commit", "read"),
    Reader(triggers.LOCK_FILES, "lock_files", "read"),
    Reader(triggers.BIOME, "biome", "read"),
    Reader(triggers.FORMATTERS_ISORT, "formatters", "read_isort"),
    Reader(triggers.FORMATTERS_RUSTFMT, "formatters", "read_rustfmt"),
    Reader(triggers.FORMATTERS_CLANG, "formatters", "read_clang_format"),
    Reader(triggers.TYPE_CHECKERS_MYPY, "type_checkers", "read_mypy"),
    Reader(triggers.TYPE_CHECKERS_TSC, "type_checkers", "read_tsc"),
    Reader(triggers.FORMATTERS_BLACK, "formatters", "read_black"),
    Reader(triggers.RUFF, "ruff", "read"),
    Reader(triggers.ESLINT, "eslint", "read"),
    Reader(triggers.RUST_BUILD, "rust", "read_build"),
    Reader(triggers.GO_TOOLS_BUILD, "go_tools", "read_build"),
    Reader(triggers.FORMATTERS_PRETTIER, "formatters", "read_prettier"),
    Reader(triggers.GO_TOOLS_FORMAT, "go_tools", "read_format"),
)
# Forms that belong to no one tool, and that a passing test may well print.
UNATTRIBUTED = (
    Reader(triggers.CRASHES_PYTHON, "crashes", "read_python"),
    Reader(triggers.CRASHES_NODE, "crashes", "read_node"),
    Reader(triggers.LOCATED, "located", "read"),
)
