"""The guard over two commits of a local repository."""

from collections.abc import Sequence

from ci_resolver.guard.inspection import Inspection, inspect
from ci_resolver.workspace.edits import read_edits
from ci_resolver.workspace.git import Git
from ci_resolver.workspace.tree import Tree


def inspect_commits(git: Git, base: str, head: str, protected: Sequence[str]) -> Inspection:
    edits = read_edits(git, base, head)
    return inspect(
        edits, Tree(git, base), Tree(git, head), lambda pattern: git.files_with(head, "-E", "-e", pattern), protected
    )
