"""Filling in the templates for one repository."""

import json
import posixpath
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from importlib import resources

from ci_resolver.adoption import Adoption
from ci_resolver.adoption.source import GITHUB, PLACEHOLDER, Source
from ci_resolver.ci_files import Pipeline, gitlab, read_pipelines
from ci_resolver.ci_files.document import CiFileError, load, text, texts
from ci_resolver.domain.files import Files
from ci_resolver.domain.hosting import HostKind

_GITHUB_FOLDER, _GITEA_FOLDER = ".github/workflows", ".gitea/workflows"
_GITLAB_FILE = ".gitlab/ci-resolver.yml"
_GATE, _FIX = "ci-resolver.yml", "ci-resolver-fix.yml"
_GATE_NAME, _FIX_NAME = "ci-resolver", "ci-resolver fix"
_REQUIRE = "Merge this into the default branch, then make the status ci-resolver required."


def forge_of(files: Files, remote: HostKind | None) -> HostKind | None:
    # Gitea runs GitHub's folder too.
    on_github = HostKind.GITEA if remote is HostKind.GITEA else HostKind.GITHUB
    signs = (
        (HostKind.GITEA, _has_workflows(files, _GITEA_FOLDER)),
        (on_github, _has_workflows(files, _GITHUB_FOLDER)),
        (HostKind.GITLAB, gitlab.PATH in files.paths),
    )
    shown = {forge for forge, is_there in signs if is_there}
    if len(shown) == 1:
        return shown.pop()
    return remote if remote in shown or not shown else None


def can_install(forge: HostKind, source: Source, own_hosts: Collection[str]) -> bool:
    """GitHub looks for an action on itself, where the same name may be a stranger's."""
    return forge is not HostKind.GITHUB or (source.host in (GITHUB, *own_hosts) and source.path.count("/") == 1)


def adoption_for(forge: HostKind, files: Files, source: Source | None) -> Adoption:
    write = {HostKind.GITHUB: _github, HostKind.GITEA: _gitea, HostKind.GITLAB: _gitlab}[forge]
    made = write(files, source or PLACEHOLDER)
    if source:
        return made
    replace = f"Replace {PLACEHOLDER.path} and {PLACEHOLDER.ref} with a git repository of ci-resolver and its commit."
    marked = {path: f"# PLACEHOLDER: {replace}\n{content}" for path, content in made.files.items()}
    return Adoption(marked, (f"{replace} Or delete the CI files, and run init with --from.", *made.steps))


def _github(files: Files, source: Source) -> Adoption:
    action = f"{source.path}@{source.ref}"
    # The list holds patterns, so `C++` has to be escaped.
    names = [re.sub(r"[\\*?+\[\]!]", r"\\\g<0>", name) for name in dict.fromkeys([*_watched(files), _FIX_NAME])]
    gate = _filled("github-gate.yml", action=action, workflows=json.dumps(names, ensure_ascii=False))
    return Adoption(
        {f"{_GITHUB_FOLDER}/{_GATE}": gate, f"{_GITHUB_FOLDER}/{_FIX}": _filled("github-fix.yml", action=action)},
        (f"In {_FIX}, install what your checks need.", _REQUIRE),
    )


def _gitea(files: Files, source: Source) -> Adoption:
    # Once its own folder is there, Gitea stops running what is in GitHub's.
    only_github = _has_workflows(files, _GITHUB_FOLDER) and not _has_workflows(files, _GITEA_FOLDER)
    path = f"{_GITHUB_FOLDER if only_github else _GITEA_FOLDER}/{_GATE}"
    return Adoption(
        {path: _filled("gitea-gate.yml", action=f"{source.url}@{source.ref}")},
        ("Add the secret CI_RESOLVER_TOKEN: a token of a bot account that is among the owners.", _REQUIRE),
    )


def _gitlab(files: Files, source: Source) -> Adoption:
    stages = [stage for stage in texts(_document(files, gitlab.PATH).get("stages")) if stage not in (".pre", ".post")]
    stage = json.dumps(stages[0] if stages else "test", ensure_ascii=False)
    return Adoption(
        {_GITLAB_FILE: _filled("gitlab.yml", url=f"{source.url}.git", ref=source.ref, stage=stage)},
        (
            f"Add to {gitlab.PATH}: include: {_GITLAB_FILE}",
            'Keep your other jobs, above all deployments, out of pipelines where $CI_PIPELINE_SOURCE == "trigger".',
            "Add the variable GITLAB_TOKEN: protected, masked, and scoped to the environment ci-resolver.",
            "Add a webhook for merge request events and comments that triggers a pipeline on the default branch.",
        ),
    )


def _watched(files: Files) -> list[str]:
    """The names of the workflows that a Change can start. One with no name goes by its path."""
    paths = [
        each.path
        for each in read_pipelines(files)
        if posixpath.dirname(each.path) == _GITHUB_FOLDER
        and (not isinstance(each, Pipeline) or {"pull_request", "push"} & set(each.triggers))
    ]
    names = (text(_document(files, path).get("name")) or path for path in paths)
    return [name for name in names if name != _GATE_NAME]


def _has_workflows(files: Files, folder: str) -> bool:
    return any(posixpath.dirname(path) == folder and path.endswith((".yml", ".yaml")) for path in files.paths)


def _document(files: Files, path: str) -> Mapping[str, object]:
    with suppress(CiFileError):
        return load(files, path) if path in files.paths else {}
    return {}


def _filled(template: str, **values: str) -> str:
    content = (resources.files(__package__) / "templates" / template).read_text(encoding="utf-8")
    return re.sub(r"%\{(\w+)\}", lambda blank: values[blank[1]], content)
