"""Python: linters, formatters, type checkers and documentation."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "python-lint",
        Class.LINT,
        Kind.CAUSE,
        r"^(?P<path>\S+\.(?:pyi?|ipynb)):(?P<line>\d+):(?:\d+:)? \[?(?P<code>[A-Z]{1,5}\d{3,4})\b",
        matches=(
            "cart.py:3:1: F401 'os' imported but unused",
            "cart.py:3:0: C0114: Missing module docstring (missing-module-docstring)",
        ),
        ignores=("cart.py:3: DeprecationWarning: old",),
    ),
    Rule(
        "python-lint-heading",
        Class.LINT,
        Kind.CAUSE,
        r"^(?P<code>[A-Z]{1,4}\d{3,4}) (?:\[\*\] \S|[A-Z`][a-z_])|^[CRWEF]: *\d+, *\d+: .*\([a-z-]+\)$",
        matches=("F401 [*] `os` imported but unused",),
        ignores=("SHA256 OK",),
    ),
    Rule(
        "python-reformat",
        Class.LINT,
        Kind.HINT,
        r"^(?:[Ww]ould reformat:?|reformatted) (?P<path>\S+)",
        matches=("would reformat cart.py",),
        ignores=("3 files already formatted",),
    ),
    Rule(
        "isort",
        Class.LINT,
        Kind.CAUSE,
        r"^ERROR: (?P<path>\S+) Imports are incorrectly sorted",
        matches=("ERROR: cart.py Imports are incorrectly sorted and/or formatted.",),
        ignores=("Skipped 2 files",),
    ),
    Rule(
        "python-lint-failed",
        Class.LINT,
        Kind.SUMMARY,
        r"^[1-9]\d* files? would be reformatted|^Found [1-9]\d* errors?(?: \(\d+ fixed.*\))?\.$|^\[\*\] \d+ fixable with",
        matches=("1 file would be reformatted, 3 files would be left unchanged.",),
        ignores=("3 files would be left unchanged.",),
    ),
    Rule(
        "python-lock-stale",
        Class.LINT,
        Kind.CAUSE,
        r"pyproject\.toml changed significantly since|poetry\.lock is not (?:consistent|up to date)|The lockfile at `uv\.lock` needs to be updated|Your Pipfile\.lock \S+ is out of date",
        matches=("error: The lockfile at `uv.lock` needs to be updated, but `--locked` was provided.",),
        ignores=("Installing dependencies from lock file",),
        advice="Regenerate the lock file and commit it.",
    ),
    Rule(
        "python-types",
        Class.BUILD,
        Kind.CAUSE,
        r"^\s*(?P<path>\S+\.pyi?):(?P<line>\d+)(?::\d+)?(?::| -) error: (?:.*  \[(?P<code>[a-z-]+)\]$)?",
        matches=("cart.py:7: error: Missing return statement  [return]", '  cart.py:7:5 - error: "x" is not defined'),
        ignores=("cart.py:7: note: See the docs",),
    ),
    Rule(
        "python-build-failed",
        Class.BUILD,
        Kind.SUMMARY,
        r"^Found [1-9]\d* errors? in \d+ files?|^[1-9]\d* errors?, \d+ warnings?, \d+ informations?|^build finished with problems|^Aborted with \d+ warnings in strict mode",
        matches=("Found 2 errors in 1 file (checked 9 source files)",),
        ignores=("0 errors, 0 warnings, 0 informations",),
    ),
    Rule(
        "python-checks-passed",
        Class.UNKNOWN,
        Kind.SUCCESS,
        r"^Success: no issues found|^All checks passed!|^\d+ files? (?:would be left unchanged|already formatted)|^0 errors, \d+ warnings|^build succeeded",
        matches=("All checks passed!",),
        ignores=("Oh no!",),
    ),
    Rule(
        "sphinx-error",
        Class.BUILD,
        Kind.CAUSE,
        r"^(?:Warning, treated as error|Extension error|Sphinx error|Configuration error|Theme error)\b.*:$",
        matches=("Warning, treated as error:",),
        ignores=("Running Sphinx v7.2.6",),
    ),
    Rule(
        "sphinx-warning",
        Class.BUILD,
        Kind.HINT,
        r"^(?P<path>[^\s:]+):(?:docstring of [^\s:]+:)?(?:(?P<line>\d+):)? ?(?:WARNING|ERROR|CRITICAL): |^WARNING +- +Doc(?:umentation)? file ",
        matches=("docs/index.rst:4: WARNING: undefined label: 'cart'",),
        ignores=("reading sources... [100%] index",),
    ),
)
