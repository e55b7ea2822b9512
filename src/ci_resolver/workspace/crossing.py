"""Telling a Change's verification from its product, and making commits that take each from another side."""

import re
from collections.abc import Collection
from dataclasses import replace

from ci_resolver.domain.change import Change
from ci_resolver.project.mixed_files import is_mixed, with_checks_of
from ci_resolver.project.paths import FileRole, is_build_file, is_lock_file, is_prose, role_of
from ci_resolver.project.programs import is_known
from ci_resolver.workspace.git import Git
from ci_resolver.workspace.patches import overlay
from ci_resolver.workspace.tree import Tree

_DATA_OR_SCRIPT = re.compile(r"\.(?:jsonl?|ya?ml|toml|ini|cfg|[ct]sv|txt|xml|dat|sql|in|out|expected|sh|bash)$")
_MOST_LOOKUPS = 30


def with_verification(git: Git, change: Change, scripts: Collection[str], words: Collection[str]) -> Change:
    """`scripts` are the files that the checks start, and `words` all that their commands say."""
    base, head = Tree(git, change.base), Tree(git, change.head)
    whole = {path for path in change.paths if role_of(path) is FileRole.VERIFICATION or path in scripts}
    whole |= {path for path in change.added_paths if _takes_a_tools_place(path, words, base)}
    data = [path for path in change.paths if path not in whole and path in base.paths and _may_be_an_input(path)]
    whole |= {path for path in data[:_MOST_LOOKUPS] if _only_checks_name(git, change.base, path)}
    partly, product = [], False
    for path in (path for path in change.paths if path not in whole and not is_prose(path)):
        before, after = (base.read(path), head.read(path)) if is_mixed(path) else (None, None)
        if before is not None and after is not None and with_checks_of(path, after, before) != after:
            partly.append(path)
            product |= with_checks_of(path, after, before) != with_checks_of(
                path, with_checks_of(path, before, after), before
            )
        else:
            product = True
    return replace(change, verification=tuple(sorted(whole)), partly_verification=tuple(partly), edits_product=product)


def crossed(git: Git, change: Change, *, product: str, checks: str) -> str:
    """A commit with the product of one commit and the verification of another."""
    if product == checks:
        return product
    ours, theirs, records = Tree(git, product), Tree(git, checks), []
    for path in change.partly_verification:
        if (text := ours.read(path)) is not None:
            merged = with_checks_of(path, text, theirs.read(path) or "").encode()
            records.append(
                f"{ours.entries[path].mode} {git.text('hash-object', '-w', '--stdin', stdin=merged)}\t{path}"
            )
    commit = overlay(git, product, checks, change.verification)
    return git.scratch_edit(commit, records, "Another side's checks") if records else commit


def _takes_a_tools_place(path: str, words: Collection[str], base: Tree) -> bool:
    """As a new `pytest.py` does for `python -m pytest`, or a program that comes first on the path."""
    *folders, name = path.split("/")
    if "node_modules" in folders[:1]:
        return True
    is_package = bool(folders) and name in ("__init__.py", "__main__.py")
    tool = folders[-1] if is_package else name.removesuffix(".py")
    was_there = is_package and f"{'/'.join(folders)}/__init__.py" in base.paths
    return tool in words and is_known(tool) and len(folders) <= 1 + is_package and not was_there


def _may_be_an_input(path: str) -> bool:
    return bool(_DATA_OR_SCRIPT.search(path)) and not (is_build_file(path) or is_lock_file(path) or is_prose(path))


def _only_checks_name(git: Git, commit: str, path: str) -> bool:
    """Data that only tests read, or a script that only checks start, wherever it is kept."""
    roles = {role_of(user) for user in git.files_with(commit, "-F", "-e", path.rpartition("/")[2]) if user != path}
    return roles - {FileRole.DOCS} == {FileRole.VERIFICATION}
