"""A model's file tools. They run in our own process, outside the sandbox, so every path is checked here."""

import os
import posixpath
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import re2

from ci_resolver.agents.backends.hiding import files_under
from ci_resolver.agents.backends.permissions import denied_edit, denied_read, matches_path
from ci_resolver.agents.backends.record import ToolError
from ci_resolver.settings.agents import AgentSettings, is_path_pattern
from ci_resolver.workspace.workspaces import Workspace

_MAX_FILE = 4 * 1024 * 1024
_MAX_LINE = 500
_PAGE = 16_000  # characters


class Files:
    def __init__(
        self,
        settings: AgentSettings,
        workspace: Workspace,
        refuses_edit: Callable[[str], str | None],
        masked: Callable[[str], str],
        deadline: float,
    ) -> None:
        self._settings = settings
        self._folder = workspace.folder.resolve()
        self._root = workspace.root
        self._refuses_edit = refuses_edit
        self._masked = masked
        self._deadline = deadline

    def read(self, path: str, first_line: int) -> str:
        spellings = self._spellings(path)
        if any(denied_read(self._settings, spelling) for spelling in spellings):
            raise ToolError(f"you may not read {path}")
        # Masked whole, since a private key cannot be told from a few of its lines.
        lines = self._masked(self._text(spellings[-1])).removesuffix("\n").split("\n")
        numbered = (f"{number}\t{line}" for number, line in enumerate(lines, 1) if number >= first_line)
        return _page(numbered, "read on with `first_line`")

    def glob(self, pattern: str) -> str:
        return _page(self._matching(pattern), "narrow the pattern")

    def grep(self, pattern: str, glob: str) -> str:
        options = re2.Options()
        options.log_errors = False
        try:
            search = re2.compile(f"(?m){pattern}", options).search
        except re2.error as error:
            raise ToolError(f"that is not an RE2 pattern: {error}") from error

        def hits() -> Iterator[str]:
            for path in self._matching(glob):
                with suppress(ToolError, OSError):
                    # Lines are searched as masked, or a pattern could spell a secret out letter by letter.
                    if not (self._folder / path).is_symlink() and search(text := self._text(path)):
                        lines = enumerate(self._masked(text).split("\n"), 1)
                        yield from (f"{path}:{number}:{line}" for number, line in lines if search(line))

        return _page(hits(), "narrow the search")

    def edit(self, path: str, old: str, new: str) -> str:
        spellings = self._spellings(path)
        for spelling in spellings:
            if denied_edit(self._settings, spelling):
                raise ToolError(f"you may not edit {path}")
            if why := self._refuses_edit(spelling):
                raise ToolError(f"you may not edit {path}: {why}")
        target = self._folder / spellings[-1]
        content = self._bytes(spellings[-1]) if old or os.path.lexists(target) else b""
        before, after = old.encode(), new.encode()
        if content and not before:
            raise ToolError(f"{path} exists; give the text to replace as `old`")
        if b"\r\n" in content and content.count(b"\r\n") == content.count(b"\n"):
            before, after = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (before, after))
        if (count := content.count(before)) != 1:
            raise ToolError(f"`old` must occur exactly once in {path}, and occurs {count} times")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content.replace(before, after))
        return f"wrote {path}"

    def _spellings(self, path: str) -> tuple[str, str]:
        """The path as it was asked for, and where that really leads. The rules hold for both."""
        asked = posixpath.normpath(path).removeprefix(f"{self._root}/")
        real = Path(os.path.realpath(self._folder / asked))
        if asked.split("/")[0] in ("", "..") or not real.is_relative_to(self._folder):
            raise ToolError(f"{path} is outside the repository")
        # With a loop on the way, realpath gives up and may leave other links unresolved.
        if any(step.is_symlink() for step in (real, *real.parents)):
            raise ToolError(f"{path} leads through a loop of links")
        return asked, real.relative_to(self._folder).as_posix()

    def _matching(self, pattern: str) -> Iterator[str]:
        pattern = pattern.removeprefix("./") if pattern not in ("", ".") else "*"
        if not is_path_pattern(pattern):
            raise ToolError(f"{pattern} is not a pattern for paths inside the repository")
        for path in files_under(self._folder):
            if time.monotonic() > self._deadline:
                raise ToolError("time ran out")
            if matches_path(pattern, path) and not denied_read(self._settings, path):
                yield path

    def _bytes(self, path: str) -> bytes:
        file = self._folder / path
        if not file.is_file():
            raise ToolError(f"{path} is not a file")
        if file.stat().st_size > _MAX_FILE:
            raise ToolError(f"{path} is too large")
        return file.read_bytes()

    def _text(self, path: str) -> str:
        content = self._bytes(path)
        if b"\0" in content:
            raise ToolError(f"{path} is not text")
        return content.decode(errors="replace").replace("\r\n", "\n")


def _page(lines: Iterator[str], advice: str) -> str:
    page, size = [], 0
    for line in lines:
        if size > _PAGE:
            page.append(f"[there is more; {advice}]")
            break
        page.append(line if len(line) <= _MAX_LINE else f"{line[:_MAX_LINE]}…")
        size += len(page[-1]) + 1
    return "\n".join(page) or "[nothing]"
