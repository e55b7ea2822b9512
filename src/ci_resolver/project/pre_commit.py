"""Which Python files a project's pre-commit hooks look at."""

import re
import shlex
from typing import Any

from ci_resolver.project.ci.document import CiFileError, load, mapping, sequence, text, texts
from ci_resolver.project.manifests import Project

PATH = ".pre-commit-config.yaml"


def hook_targets(project: Project) -> dict[str, str]:
    """For each hook, the arguments that stand in for its files: `.`, the folders that it takes whole, or nothing."""
    try:
        config = load(project.files, PATH)
    except CiFileError:
        return {}
    sources = [path for path in project.paths if path.endswith(".py")]
    hooks = [mapping(hook) for repo in sequence(config.get("repos")) for hook in sequence(mapping(repo).get("hooks"))]
    return {
        text(hook.get("id")): _targets(sources, [path for path in sources if not _takes(path, config, hook)])
        for hook in hooks
        if texts(hook.get("stages")) != ("manual",)
    }


def _targets(sources: list[str], skipped: list[str]) -> str:
    if not skipped:
        return "."
    folders = {path.partition("/")[0] for path in sources if "/" in path}
    return shlex.join(sorted(folders - {path.partition("/")[0] for path in skipped}))


def _takes(path: str, *filters: dict[str, Any]) -> bool:
    try:
        return all(
            re.search(text(each.get("files")), path) and not re.search(text(each.get("exclude")) or "^$", path)
            for each in filters
        )
    except re.error:
        return False
