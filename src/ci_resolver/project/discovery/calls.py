"""Where a script calls a program, and how, so that the same program can be called in another way."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ci_resolver.domain.files import Files
from ci_resolver.project import shell
from ci_resolver.project.discovery.command_tree import CommandTree
from ci_resolver.project.discovery.reader import read_script
from ci_resolver.project.discovery.scope import Scope
from ci_resolver.project.launchers import find_command, program_name
from ci_resolver.project.machine import AsWritten
from ci_resolver.project.manifests import Project
from ci_resolver.project.programs import Role

_INSTALLS = re.compile(r"(?:source|\.) |(?:\S+ ){1,3}(?:install|ci|sync|venv)(?!\S)")
_SETS_VARIABLES = re.compile(r"(?:export|unset) |\w+=")
_FEEDS_FILES = re.compile(r"(?<!\S)xargs(?: +(?:-[nIPLd] +\S+|-\S+))* +")


@dataclass(frozen=True)
class Call:
    """Its texts are shell, as the script has them."""

    launcher: str  # up to and including the program: `uv run ruff`
    arguments: tuple[shell.Word, ...] = ()
    directory: str = "."
    preparation: tuple[tuple[str, str], ...] = ()  # what set variables or installed before it, each with its folder


class Script:
    """With its package scripts, make targets and shell files opened up."""

    def __init__(self, text: str, directory: str, variables: Mapping[str, str], files: Files) -> None:
        scope = Scope(Project(files, AsWritten()), directory, purpose=Role.TEST)
        scope.variables |= variables
        self._leaves = list(read_script(text, scope).leaves())
        self._text = text

    @property
    def brings_its_own_tools(self) -> bool:
        """As tox and pre-commit do: a program on PATH is then not the one that it ran."""
        return "hatch " in self._text or any(leaf.role in (Role.RUNNER, Role.CONTAINER) for leaf in self._leaves)

    def calls(self, program: str) -> Iterator[Call]:
        preparation: list[tuple[str, str]] = []
        for leaf in self._leaves:
            words = _words(leaf.text)
            if (start := _position(program, leaf, words)) is not None:
                start += any(word.value.startswith("+") for word in words[start + 1 : start + 2])  # cargo +nightly
                launcher = _FEEDS_FILES.sub("", " ".join(word.source for word in words[: start + 1]))
                yield Call(launcher, tuple(words[start + 1 :]), leaf.directory, tuple(preparation))
            elif _prepares(leaf):
                preparation.append((leaf.text, leaf.directory))


def _words(text: str) -> list[shell.Word]:
    try:
        return next((command.words for statement in shell.parse(text) for command in statement.commands), [])
    except shell.ShellSyntaxError:
        return []


def _position(program: str, leaf: CommandTree, words: Sequence[shell.Word]) -> int | None:
    values = [word.value for word in words]
    start = find_command(values).start
    if leaf.tool.split()[:1] == [program] and "$" in "".join(values[start : start + 1]):
        # A variable holds the program, or what launches it.
        return next((at for at in range(start, len(values)) if program_name(values[at]) == program), start)
    return start if program_name("".join(values[start : start + 1])).replace("_", "-") == program else None


def _prepares(leaf: CommandTree) -> bool:
    wording = {Role.STATE: _SETS_VARIABLES, Role.INSTALL: _INSTALLS}.get(leaf.role or Role.UNKNOWN)
    return bool(wording and wording.match(leaf.text))
