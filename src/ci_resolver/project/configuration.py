"""Which CI system, task runner or tool a file configures, judged by its path."""

import re

from ci_resolver.runners import all_runners

_RUNNERS = {
    "github": r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml",
    "action": r"\.github/.+/action\.ya?ml",
    "gitlab": r"(?:.*/)?[^/]*\.gitlab-ci\.ya?ml|\.gitlab/ci/.+\.ya?ml|\.gitlab-ci/.+\.ya?ml",
    "travis": r"\.travis\.ya?ml",
    "appveyor": r"\.?appveyor\.ya?ml",
    "circleci": r"\.circleci/[^/]+\.ya?ml|circle\.yml",
    "azure": r"(?:.*/)?\.?azure-[^/]*\.ya?ml|\.?azure(?:-pipelines)?/.+\.ya?ml",
    "buildkite": r"\.buildkite/.+\.ya?ml",
    "jenkins": r"(?:.*/)?Jenkinsfile[^/]*",
    "make": r"(?:.*/)?(?:(?:GNU)?[Mm]akefile|[^/]+\.mk|\.?[Jj]ustfile)",
    "npm": r"(?:.*/)?package\.json",
    "tox": r"(?:.*/)?tox\.ini",
    "nox": r"(?:.*/)?noxfile\.py",
    "rake": r"(?:.*/)?Rakefile",
    "pre-commit": r"\.pre-commit-config\.ya?ml",
    "shell": r".+\.(?:sh|bash)|\.?(?:scripts?|ci|bin)/[\w-]+",
}
CI_RUNNERS = frozenset(
    {"github", "action", "gitlab", "travis", "appveyor", "circleci", "azure", "buildkite", "jenkins"}
)

# By file name. A file that several tools share has no tool: its sections name them.
_TOOLS = {
    "": r"pyproject\.toml|setup\.cfg|tox\.ini|package\.json|\.?(?:pytest|mypy)\.ini|\.flake8",
    **{runner.name: runner.settings_files for runner in all_runners() if runner.settings_files},
    "coverage": r"\.coveragerc",
    "ruff": r"\.?ruff\.toml",
    "pylint": r"\.?pylintrc(?:\.toml)?",
    "pyright": r"pyrightconfig\.json",
    "nyc": r"\.(?:nyc|c8)rc[\w.]*|nyc\.config\.\w+",
    "codecov": r"\.?codecov\.ya?ml",
    "eslint": r"\.eslintrc[\w.]*|eslint\.config\.\w+|\.oxlintrc\.json|biome\.jsonc?|tslint\.json",
    "ignore": r"\.(?:eslint|stylelint|prettier|markdownlint|trivy|semgrep)ignore",
    "tsc": r"tsconfig[\w.-]*\.json",
    "golangci": r"\.golangci\.(?:ya?ml|toml|json)",
    "cargo": r"Cargo\.toml|\.?(?:deny|audit)\.toml",
    "nextest": r"nextest\.toml",
    "rubocop": r"\.rubocop[\w-]*\.ya?ml",
    "maven": r"pom\.xml",
    "gradle": r"[\w.-]+\.gradle(?:\.kts)?",
    "msbuild": r"[\w.-]+\.(?:[cf]sproj|props|targets)",
    "editorconfig": r"\.editorconfig|\.globalconfig",
    "pre-commit": r"\.pre-commit-config\.ya?ml",
}


def _any_of(patterns: dict[str, str]) -> re.Pattern[str]:
    return re.compile("|".join(f"({pattern})" for pattern in patterns.values()))


_RUNNER, _TOOL = _any_of(_RUNNERS), _any_of(_TOOLS)


def runner_of(path: str) -> str | None:
    """Who runs the commands in this file."""
    found = _RUNNER.fullmatch(path)
    return list(_RUNNERS)[found.lastindex - 1] if found and found.lastindex else None


def tool_of(path: str) -> str | None:
    """Whose settings this file holds: empty for a shared file, None for any other."""
    found = _TOOL.fullmatch(path.rpartition("/")[2])
    return list(_TOOLS)[found.lastindex - 1] if found and found.lastindex else None
