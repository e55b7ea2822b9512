"""Paths written as in .gitignore."""

from collections.abc import Callable
from functools import lru_cache

from pathspec import GitIgnoreSpec


@lru_cache(maxsize=1024)
def matcher(*patterns: str) -> Callable[[str], bool]:
    spec = GitIgnoreSpec.from_lines(patterns, backend="re2")
    # A line break in a name would stop a wildcard short, and RE2 takes only valid text.
    return lambda path: bool(patterns) and spec.match_file(path.replace("\n", "?").encode(errors="replace").decode())
