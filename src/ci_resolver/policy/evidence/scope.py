"""Which files a check's result depends on."""

import re
from collections.abc import Callable, Collection, Sequence

from ci_resolver.domain.checks import Check
from ci_resolver.project.paths import is_build_file, is_ci_file, is_lock_file
from ci_resolver.settings import FILE_NAME
from ci_resolver.settings.patterns import matcher

_STARTS = re.compile(
    r"(?:^|[;&|(]\s*)(?:(?:(?:ba|z)?sh|python[\d.]*|node|ruby|perl|source|\.) +(?:-[a-ln-z]+ +)*)?([\w./-]+)",
    re.MULTILINE,
)
_READS_HISTORY = re.compile(
    r"\bgit\b(?! +(?:diff +--(?:exit-code|quiet)\s*$|ls-files|grep|status))|commitlint|gitlint|\bcz +check|--from-ref",
    re.MULTILINE,
)


def reads_history(check: Check) -> bool:
    """Then an equal tree is not enough: a reworded commit message may fail it."""
    return _READS_HISTORY.search(_commands(check)) is not None


def words_of(check: Check) -> set[str]:
    """Among them are the programs and scripts that it runs."""
    return {word.removeprefix("./") for word in re.findall(r"[\w./@+-]+", _commands(check))}


def scripts_of(check: Check) -> set[str]:
    """The files that its commands start, as opposed to those that they check."""
    started = (
        match[1] for step in check.all_steps for text in (step.run, *step.commands) for match in _STARTS.finditer(text)
    )
    return {path.removeprefix("./") for path in started}


class Scopes:
    def __init__(self, checks: Sequence[Check], files: Collection[str]) -> None:
        self._claims: dict[str, Callable[[str], bool]] = {}
        self._named: dict[str, set[str]] = {}
        self._shared: dict[str, str | None] = {}
        for check in checks:
            claims = matcher(*check.paths)
            if check.paths and any(map(claims, files)):  # patterns that match nothing are a slip, not a promise
                self._claims[check.name] = claims
                self._named[check.name] = words_of(check)
        self._all_are_scoped = len(self._claims) == len(checks)

    def is_scoped(self, check: str) -> bool:
        return check in self._claims

    def depends_on(self, check: str, path: str) -> str | None:
        """Why a change to this file would have the check run again, or None if it would not."""
        if not self.is_scoped(check) or self._claims[check](path) or path in self._named[check]:
            return f"{path} changed"
        if path not in self._shared:
            self._shared[path] = self._broadens(path)
        return self._shared[path] and f"broadened: {path} changed, and {self._shared[path]}"

    def _broadens(self, path: str) -> str | None:
        if is_lock_file(path):
            return "is a lock file"
        if is_build_file(path) or path == "conftest.py":
            return "is a build file"
        if is_ci_file(path) or path == FILE_NAME:
            return "is a CI file"
        if self._all_are_scoped and not any(claims(path) for claims in self._claims.values()):
            return "no check claims it"
        return None


def _commands(check: Check) -> str:
    return "\n".join(text for step in check.all_steps for text in (step.run, *step.commands))
