"""The hooks in a project's pre-commit settings."""

import re
from dataclasses import dataclass

from ci_resolver.project.ci.document import CiFileError, load, mapping, sequence, text, texts
from ci_resolver.project.manifests import Project

PATH = ".pre-commit-config.yaml"


@dataclass(frozen=True)
class Hook:
    id: str
    repo: str
    version: str  # empty where only a commit names it
    args: tuple[str, ...] | None  # None: the hook's own
    dependencies: tuple[str, ...]
    files: tuple[str, ...]  # patterns that a path has to match
    exclude: tuple[str, ...]
    types: tuple[str, ...]
    excluded_types: tuple[str, ...]
    stages: tuple[str, ...]
    takes_files: bool
    entry: str
    language: str


def hooks_of(project: Project) -> list[Hook]:
    config, written = _config(project), project.text(PATH)
    frozen = dict(re.findall(r"rev: *['\"]?(\w+)['\"]? *# *(?:frozen: *)?(v?\d\S*)", written))
    hooks = []
    for repo in map(mapping, sequence(config.get("repos"))):
        rev = text(repo.get("rev"))
        version = re.fullmatch(r"v?(\d+\.[\w.-]+)", frozen.get(rev, rev))
        hooks += [
            Hook(
                id=text(hook.get("id")),
                repo=text(repo.get("repo")),
                version=version[1] if version else "",
                args=texts(hook["args"]) if "args" in hook else None,
                dependencies=texts(hook.get("additional_dependencies")),
                files=tuple(filter(None, (text(config.get("files")), text(hook.get("files"))))),
                exclude=tuple(filter(None, (text(config.get("exclude")), text(hook.get("exclude"))))),
                types=tuple(each for each in texts(hook.get("types_or", hook.get("types"))) if each != "file"),
                excluded_types=texts(hook.get("exclude_types")),
                stages=texts(hook.get("stages", config.get("default_stages"))),
                takes_files=hook.get("pass_filenames") is not False,
                entry=text(hook.get("entry")),
                language=text(hook.get("language")),
            )
            for hook in map(mapping, sequence(repo.get("hooks")))
        ]
    return hooks


def skipped_by_the_service(project: Project) -> tuple[str, ...] | None:
    """None unless pre-commit.ci looks after the repository. It then runs the other hooks on each pull request."""
    config = _config(project)
    if not config:
        return None
    authors = "" if "ci" in config else project.machine.says("git", "log", "-300", "--format=%an") or ""
    return texts(mapping(config.get("ci")).get("skip")) if "ci" in config or "pre-commit-ci[bot]" in authors else None


def _config(project: Project) -> dict[str, object]:
    try:
        return load(project.files, PATH) if PATH in project.paths else {}
    except CiFileError:
        return {}
