"""What is known about the shell at one point of a script."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ci_resolver.project.discovery.command_tree import REFUSALS, CommandTree
from ci_resolver.project.machine import Machine
from ci_resolver.project.manifests import Project, join
from ci_resolver.project.programs import Role

_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?[-=]([^}]*))?\})")
_WORKSPACE = re.compile(r"^\$\{?(?:GITHUB_WORKSPACE|CI_PROJECT_DIR)\}?/?")
_SCRIPT_FOLDER = re.compile(r"\$\(dirname \"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?\"?\)")
_MAX_VALUE = 4000
_MAX_DEPTH = 30
_MAX_OPENED = 2000
_OUTSIDE = re.compile(r"~|\$\{?HOME\b|/(?!tmp\b|dev/)(?:$|\*|(?:usr|etc|opt|var|home|root|bin|lib|srv|Users)\b)")


@dataclass
class Scope:
    project: Project
    directory: str = "."
    variables: dict[str, str] = field(default_factory=dict)
    functions: dict[str, CommandTree] = field(default_factory=dict)
    purpose: Role | None = None  # what the nearest name says, which commands that we do not know are taken to do
    earlier_directories: tuple[str, ...] = (".",)
    script_folder: str = "."
    within: tuple[str, ...] = ()  # the scripts and targets being opened
    opened: list[str] = field(default_factory=list)  # shared by all scopes of one step, to bound the work
    # Shared by all scopes of one job.
    requirements: dict[str, str] = field(default_factory=dict)  # by package, what CI installs with pip or the like
    notes: list[str] = field(default_factory=list)  # where it runs otherwise than in CI
    assumes_tools: bool = False  # a runner provides them, or the script looks for them itself

    def enter(self, name: str, purpose: Role | None = None, directory: str | None = None) -> "Scope":
        self.opened.append(name)
        return replace(
            self,
            directory=directory or self.directory,
            variables=dict(self.variables),
            functions=dict(self.functions),
            purpose=None if purpose in REFUSALS else purpose or self.purpose,
            within=(*self.within, name),
        )

    @property
    def is_exhausted(self) -> bool:
        return len(self.within) > _MAX_DEPTH or len(self.opened) > _MAX_OPENED

    @property
    def machine(self) -> Machine:
        return self.project.machine

    def is_outside(self, word: str) -> bool:
        """Whether a word names a place in the user's home or system."""
        path = self.path(word)
        return bool(_OUTSIDE.match(word)) or path == ".." or path.startswith("../")

    def expand(self, word: str) -> str:
        def value(reference: re.Match[str]) -> str:
            default = reference[0] if reference[3] is None else reference[3]
            return self.variables.get(reference[1] or reference[2], default)

        return _VARIABLE.sub(value, word)[:_MAX_VALUE]

    def path(self, word: str) -> str:
        """Where a word points, from the repository's root."""
        if _WORKSPACE.match(word):
            return join(".", _WORKSPACE.sub("", word))
        if _SCRIPT_FOLDER.match(word):
            return join(self.script_folder, _SCRIPT_FOLDER.sub(".", word))
        return join(self.directory, re.sub(r"^\$\{?PWD\}?", ".", word))


ReadScript = Callable[[str, Scope], CommandTree]
