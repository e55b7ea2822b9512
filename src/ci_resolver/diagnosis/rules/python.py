"""Python."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "python-tool-missing",
        Class.MISSING_CAPABILITY,
        Kind.ROOT,
        r"^(?:\S*/)?(?:python|pypy)[\d.]*(?:\.exe)?: No module named '?([\w.]+)|^error: Failed to spawn: `([^`]+)`|^pyenv: version `([^']+)' is not installed",
        matches=(
            "/usr/bin/python3: No module named pytest",
            "error: Failed to spawn: `ruff`",
            "pyenv: version `3.9' is not installed (set by .python-version)",
        ),
        ignores=("ModuleNotFoundError: No module named 'cart'",),
        advice="Install it in the environment that runs the check.",
    ),
    Rule(
        "pytest-plugin-missing",
        Class.MISSING_CAPABILITY,
        Kind.ROOT,
        r'(?:pytest|py\.test|__main__\.py): error: unrecognized arguments: (-[\w-]+)|^ERROR: Missing required plugins: (.+)|^ImportError: Error importing plugin "([^"]+)": No module',
        matches=(
            "pytest: error: unrecognized arguments: --cov=cart",
            "python -m pytest: error: unrecognized arguments: -n",
            "ERROR: Missing required plugins: pytest-cov",
        ),
        ignores=("cart: error: unrecognized arguments: --fast",),
        advice="Install the pytest plugin that the command or its settings use.",
    ),
    Rule(
        "pytest-path-missing",
        Class.BUILD,
        Kind.ROOT,
        r"^ERROR: (?:file or directory )?not found: (\S+)",
        matches=("ERROR: file or directory not found: tests/unit",),
        ignores=("WARNING: not found: cache",),
        advice="Correct the path that the command gives to pytest.",
    ),
    Rule(
        "python-version",
        Class.COMPATIBILITY,
        Kind.ROOT,
        r"requires a different Python: |^ERROR: .*: .minversion. requires pytest",
        matches=("ERROR: Package 'cart' requires a different Python: 3.8.10 not in '>=3.11'",),
        ignores=('requires-python = ">=3.11"',),
        advice="Run the check with a version that the project supports.",
    ),
    Rule(
        "python-no-such-version",
        Class.DEPENDENCY,
        Kind.ROOT,
        r"No matching distribution found for (\S+)|^ERROR: ResolutionImpossible|No solution found when resolving",
        matches=(
            "ERROR: No matching distribution found for cart==99",
            "  × No solution found when resolving dependencies:",
        ),
        ignores=("Requirement already satisfied: cart==1.0",),
        advice="Correct the requirement: no published version satisfies it.",
        follows_outage=True,
    ),
    Rule(
        "coverage-floor",
        Class.TEST,
        Kind.ROOT,
        r"^Coverage failure: total of |^Jest: .*coverage threshold for .* not met|^ERROR: Coverage for \w+ .* does not meet",
        matches=(
            "Coverage failure: total of 71 is less than fail-under=90",
            'Jest: "global" coverage threshold for lines (90%) not met: 50%',
        ),
        ignores=("Required test coverage of 90% reached. Total coverage: 95.00%",),
        advice="Add tests for the uncovered lines.",
    ),
)
