"""What no recipe may do, whatever the checks say of it afterwards."""

import posixpath
import re
from collections.abc import Sequence

from ci_resolver.domain.files import Files
from ci_resolver.domain.recipes import fakes_green
from ci_resolver.project.ci.document import CiFileError, load, mapping, sequence, text, texts
from ci_resolver.project.paths import is_snapshot
from ci_resolver.recipes.scripts import Invocation

_SUPPRESSION = re.compile(
    r"(?i)#\s*(?:(?:ruff|flake8): *)?noqa\b|#\s*(?:type|pyright|ty|pyrefly|ruff): *ignore|pylint: *disable|#\s*nosec\b"
    r"|(?:es|ox|style)lint-disable|biome-ignore|prettier-ignore|@ts-(?:ignore|expect-error|nocheck)|//\s*nolint"
    r"|#!?\[allow\(|rustfmt::skip|clang-format off|fmt: *(?:off|skip)|isort: *skip|rubocop:(?:disable|todo)"
)
_UNSAFE = re.compile(r"--unsafe(?:-fixes)?(?![\w-])|--apply-unsafe|--autocorrect-all")


def faked(changed: Sequence[str], before: Files, after: Files) -> str | None:
    for path in changed:
        if is_snapshot(path):
            return f"it changed the snapshot {path}"
        if len(_SUPPRESSION.findall(after.read(path) or "")) > len(_SUPPRESSION.findall(before.read(path) or "")):
            return f"it added a suppression to {path}"
    return None


def refused_hooks(invocation: Invocation, hooks: Sequence[str], files: Files) -> dict[str, str]:
    """Those of pre-commit's hooks that are not to be run as fixers, and why."""
    named = invocation.option("-c", "--config")
    path = posixpath.normpath(posixpath.join(invocation.call.directory, named)) if named else ".pre-commit-config.yaml"
    try:
        repositories = sequence(load(files, path).get("repos"))
    except CiFileError:
        return dict.fromkeys(hooks, f"is in {path}, which could not be read")
    refused = {}
    for hook in (mapping(hook) for each in repositories for hook in sequence(mapping(each).get("hooks"))):
        name = text(hook.get("id"))
        command = " ".join([name, text(hook.get("entry")), *texts(hook.get("args"))])
        if name in hooks and (deed := "makes unsafe fixes" if _UNSAFE.search(command) else fakes_green(command)):
            refused[name] = deed
    return refused
