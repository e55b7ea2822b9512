"""What a file is for, judged by its path."""

import re

_TEST = re.compile(
    r"(^|/)(tests?|__tests__|__snapshots__|__mocks__|specs?|testdata|e2e)/"
    r"|(^|/)(test_[^/]*\.py|tests?\.[cm]?[jt]s|tests\.py|conftest\.py)$"
    r"|[._-](test|spec)\.\w+$"
)
_FIXTURE = re.compile(r"(^|/)(fixtures?|__fixtures__|test[-_]data)/|\.snap$")
_CI = re.compile(
    r"^\.(github|gitea|forgejo)/(workflows|actions)/|^\.(circleci|buildkite|gitlab|woodpecker|ci)/"
    r"|(^|/)([^/]*\.gitlab-ci|azure-pipelines|bitbucket-pipelines|\.travis|\.drone|action)\.ya?ml$|(^|/)Jenkinsfile$",
    re.IGNORECASE,
)
_LOCK = re.compile(
    r"\.lockb?$|(^|/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.(work\.)?sum|gradle\.lockfile"
    r"|packages\.lock\.json|(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]+\.(txt|in))$"
)
_BUILD = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|MANIFEST\.in|tox\.ini|noxfile\.py|pytest\.ini|Pipfile|package\.json"
    r"|pnpm-workspace\.yaml|[jt]sconfig[^/]*\.json|[\w.-]+\.config\.[cm]?[jt]s|go\.(mod|work)|Cargo\.toml|build\.rs"
    r"|(GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|CMakeLists\.txt|meson\.build|BUILD(\.bazel)?|pom\.xml|Gemfile"
    r"|Rakefile|composer\.json|Dockerfile[^/]*|rust-toolchain(\.toml)?|\.(tool-versions|python-version|nvmrc|npmrc))$"
    r"|\.(mk|cmake|gradle|gradle\.kts|csproj|sln|gemspec)$"
)
_PROSE = re.compile(r"\.(md|rst|adoc)$|(^|/)(README|LICEN[CS]E|CHANGELOG|CHANGES|AUTHORS|NOTICE|NOTES)(\.txt)?$")


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def is_test_or_fixture(path: str) -> bool:
    return is_test(path) or _FIXTURE.search(path) is not None


def is_ci_file(path: str) -> bool:
    return _CI.search(path) is not None


def is_lock_file(path: str) -> bool:
    return _LOCK.search(path) is not None


def is_build_file(path: str) -> bool:
    return _BUILD.search(path) is not None


def is_prose(path: str) -> bool:
    return _PROSE.search(path) is not None and not is_test(path)


def module_name(path: str) -> str:
    """The word by which other files import this one."""
    *folders, name = path.split("/")
    stem = name.split(".")[0]
    return folders[-1] if folders and stem in ("__init__", "index", "mod") else stem
