"""The guard over two commits of a local repository."""

from collections.abc import Sequence

from ci_resolver.guard.inspection import Inspection, inspect
from ci_resolver.workspace.edits import read_edits
from ci_resolver.workspace.git import Git
from ci_resolver.workspace.tree import Tree


def inspect_commits(
    git: Git, base: str, head: str, protected: Sequence[str], architecture: Sequence[str] = ()
) -> Inspection:
    def search(pattern: str) -> list[str]:
        return git.files_with(head, "-E", "-e", pattern)

    return inspect(read_edits(git, base, head), Tree(git, base), Tree(git, head), search, protected, architecture)
