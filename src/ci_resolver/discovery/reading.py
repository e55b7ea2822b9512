"""What a piece of shell does, as a tree: scripts and targets hold the commands that they run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from ci_resolver.domain.checks import StepKind


class Role(Enum):
    TEST = auto()
    TYPE = auto()
    LINT = auto()
    BUILD = auto()
    PREPARE = auto()  # the project's own program, or code generation
    FILES = auto()  # mkdir, cp: changes the workspace
    STATE = auto()  # cd, export: changes the shell
    INERT = auto()  # echo, ls
    INSTALL = auto()
    PUBLISH = auto()
    REWRITE = auto()  # a formatter that writes
    WATCH = auto()
    RUNNER = auto()  # checks, in an environment that it downloads
    CONTAINER = auto()
    UNKNOWN = auto()


# In order of precedence, for a step that mixes them.
KINDS = {Role.TEST: StepKind.TEST, Role.TYPE: StepKind.TYPE, Role.LINT: StepKind.LINT, Role.BUILD: StepKind.BUILD}
JUDGES = frozenset({Role.TEST, Role.TYPE, Role.LINT})
REFUSALS = {
    Role.PUBLISH: "publishes or deploys",
    Role.INSTALL: "installs or changes things outside the workspace",
    Role.CONTAINER: "needs containers",
    Role.RUNNER: "downloads its own environment",
    Role.WATCH: "never ends",
    Role.REWRITE: "rewrites files",
    Role.UNKNOWN: "is not known to be safe",
}


@dataclass(frozen=True)
class Reading:
    text: str
    role: Role | None = None  # None: it only holds its parts
    tool: str = ""  # the same for every way to call one program: "pytest", "ruff format"
    exhaustive: str = ""  # the text with fail-fast lifted, where that differs
    parts: tuple["Reading", ...] = ()
    separable: bool = False  # its parts, run in a subshell one after the other, do what its text does
    shares_shell: bool = False  # a `cd` or `export` among its parts outlasts it

    def leaves(self) -> Iterator["Reading"]:
        if self.role:
            yield self
        for part in self.parts:
            yield from part.leaves()

    def having(self, roles: Iterable[Role]) -> list["Reading"]:
        wanted = set(roles)
        return [leaf for leaf in self.leaves() if leaf.role in wanted]

    @property
    def changes_shell(self) -> bool:
        return self.role is Role.STATE or (self.shares_shell and any(part.changes_shell for part in self.parts))

    @property
    def asserts(self) -> bool:
        """Whether plain shell in it, such as `diff`, is there to fail."""
        return any(leaf.tool in ("diff", "cmp", "grep", "test", "[", "exit", "false") for leaf in self.leaves())

    @property
    def kind(self) -> StepKind:
        return next((kind for role, kind in KINDS.items() if self.having([role])), StepKind.PREPARE)


def sequence(text: str, parts: Iterable[Reading], *, separable: bool = True) -> Reading:
    return Reading(text, parts=tuple(parts), separable=separable)


class CannotRunHere(Exception):
    """The message says why, in a few plain words."""
