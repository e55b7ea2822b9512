"""Rewording a test command so that it runs on after the first failure."""

import re
from collections.abc import Sequence

_FLAGS = {
    "pytest": r"--exitfirst|--maxfail(=\d+)?|--sw|--stepwise",
    "unittest": r"--failfast",
    "go test": r"--?failfast(=true)?",
    "gotestsum": r"--?failfast(=true)?",
    "ava": r"--fail-fast",
    "rspec": r"--fail-fast(=\d+)?",
    "jest": r"--bail(=\w+)?|-b",
    "mocha": r"--bail|-b",
    "tap": r"--bail|-b",
    "vitest": r"--bail(=\d+)?",
    "bun test": r"--bail(=\d+)?",
    "playwright test": r"-x|--max-failures(=\d+)?",
}
# The letter that means fail-fast, and the letters that may share its dash.
_LETTERS = {"pytest": ("x", "qvslx"), "unittest": ("f", "qvbcf")}
PYTEST_STOPS_EARLY = re.compile(r"(?<![\w-])(?:-[qvsl]*x[qvsl]*|--exitfirst|--maxfail)(?![\w-])")


def lift(tool: str, arguments: Sequence[str], *, stops_by_configuration: bool) -> list[str]:
    """The arguments, as written, without those that stop at the first failure."""
    kept: list[str] = []
    takes_count = False
    for argument in arguments:
        is_flag = tool in _FLAGS and bool(re.fullmatch(_FLAGS[tool], argument))
        if not is_flag and not (takes_count and argument.isdigit()):
            kept += _without_letter(tool, argument)
        takes_count = is_flag
    end = kept.index("--") if "--" in kept else len(kept)
    if tool == "pytest" and stops_by_configuration:
        kept.insert(end, "--maxfail=0")
    if tool in ("cargo test", "cargo nextest") and not {"--no-fail-fast", "--no-run"} & set(kept):
        kept.insert(end, "--no-fail-fast")
    return kept


def _without_letter(tool: str, argument: str) -> list[str]:
    if tool not in _LETTERS or not re.fullmatch(f"-[{_LETTERS[tool][1]}]+", argument):
        return [argument]
    rest = argument.replace(_LETTERS[tool][0], "")
    return [] if rest == "-" else [rest]
