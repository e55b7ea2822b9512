"""Whether one checking command does all that another does."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from ci_resolver.project.discovery.command_tree import CommandTree
from ci_resolver.project.launchers import ASSIGNMENT, find_command
from ci_resolver.runners import runner_for

# These change how results are shown, or how soon they come.
_INCIDENTAL = re.compile(
    r"-[vqsx]+|-r[fEsxXpPaAwN]+|--(?:verbose|quiet|silent|ff|locked|frozen|offline|no-fail-fast|benchmark-disable|run)"
    r"|--?(?:n|numprocesses|colou?r|tb|durations|junit-?xml|reporter|cov-report|coverprofile|covermode|timeout)(?:=.*)?"
)
_TAKES_A_VALUE = ("-n", "--numprocesses", "--reporter", "--cov-report", "--junitxml", "--durations", "-timeout")
# A run with these finds all that it would find without them.
_STRICTER = re.compile(r"--?(?:cov(?:er(?:age)?)?(?:[=.-].*)?|race|check-leaks|forbid-only)|coverage run|c8|nyc")
_LANGUAGES = {"python": r"pytest|unittest|nose|trial|.*\.py$", "rust": r"cargo\b", "java": r"mvn|gradle"}


@dataclass(frozen=True)
class Suite:
    tool: str
    directory: str
    arguments: tuple[str, ...]
    stricter: frozenset[str]
    setting: tuple[str, ...]  # the variables that it runs with, and the edits of files before it

    @property
    def is_shard(self) -> bool:
        """A variable says which part of the tests it runs."""
        return any(
            re.match(r"(?i)\w*(?:shard|partition|split|group|suite|package|module)\w*=", each) for each in self.setting
        )

    def includes(self, other: "Suite") -> bool:
        return self.has_the_tests_of(other) and self.setting == other.setting and self.stricter >= other.stricter

    def has_the_tests_of(self, other: "Suite") -> bool:
        return (self.tool, self.directory, self.arguments) == (other.tool, other.directory, other.arguments)

    def reaches(self, other: "Suite") -> bool:
        """Whether it runs the same project's tests, and is confined to no other part of them."""
        ours, theirs = self._places(), other._places()
        is_kin = _language(self.tool) == _language(other.tool) and self.directory == other.directory
        is_apart = re.search(r"e2e|integration|playwright|cypress", " ".join([other.tool, *theirs]))
        return self.has_the_tests_of(other) or (is_kin and not is_apart and (not ours or not theirs or theirs <= ours))

    def _places(self) -> set[str]:
        return {
            word.strip("./") for word in self.arguments if not word.startswith("-") and re.search(r"/|^tests?$", word)
        } - {""}


def suite_of(leaf: CommandTree, directory: str, setting: Sequence[str] = ()) -> Suite:
    try:
        words = shlex.split(leaf.text)
    except ValueError:
        words = leaf.text.split()
    launch = find_command(words)
    given = [word for word in words[launch.start + 1 :] if word not in leaf.tool.split() and not word.startswith("+")]
    kept = [
        word
        for before, word in zip(["", *given], given, strict=False)
        if before not in _TAKES_A_VALUE and not _INCIDENTAL.fullmatch(word)
    ]
    stricter = frozenset(filter(_STRICTER.fullmatch, (*kept, *(each.name for each in launch.launchers))))
    variables = [word for word in words[: launch.start] if ASSIGNMENT.fullmatch(word) and not word.startswith("UV_")]
    place = leaf.directory if leaf.directory != "." else directory
    return Suite(
        leaf.tool, place, tuple(word for word in kept if word not in stricter), stricter, (*setting, *variables)
    )


def _language(tool: str) -> str:
    named = (language for language, pattern in _LANGUAGES.items() if re.match(pattern, tool))
    return runner_for(tool).language or next(named, tool)
