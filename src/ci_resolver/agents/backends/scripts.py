"""Which shell scripts a model may run.

Only a small, literal part of the shell's language is read, and what runs is written afresh from what was read. So the
shell cannot understand a script differently from the rules.
"""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ci_resolver.agents.backends.permissions import patterns
from ci_resolver.agents.backends.record import ToolError
from ci_resolver.settings.agents import AgentSettings

_TOKEN = re.compile(
    r"""[ \t]+|(?P<joiner>&&|\|\||[;|\n])|(?P<redirection>(?:2>&1|[12]?>[ ]?/dev/null)(?=[\s;|&]|\Z))"""
    r"""|(?P<word>(?:[^\s'"\\$`;|&<>()]|'[^']*'|"(?:[^"\\$`]|\\[^\n$`])*+"|\\[^\n])++)"""
)
_ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*=")
_SHELLS = frozenset("sh bash dash zsh ksh ash fish csh tcsh".split())
_BUILD_COMMANDS = frozenset("eval trap alias xargs parallel".split())
_MAX_LENGTH = 4000

Links = Mapping[str, Collection[str]]  # a symbolic link's name, and the names that it leads to


@dataclass
class _Command:
    joiner: str = ""  # what comes before it
    words: list[str] = field(default_factory=list)
    redirections: list[str] = field(default_factory=list)


def permitted_script(settings: AgentSettings, checks: Sequence[str], script: str, links: Links) -> str:
    """What to give the shell. Raises ToolError if the script may not run."""
    script, checks = script.strip(), [check.strip() for check in checks]
    denials = patterns(settings.deny, "run")
    if (check := _with_arguments(script, checks)) is not None:
        _refuse_denied(_loose_words(check), denials, links)
        return check
    commands = _parse(script)
    if denials:
        _inspect(commands, denials, links)
    for command in commands:
        if not _is_allowed(command.words, patterns(settings.allow, "run"), checks):
            raise ToolError(f"`{shlex.join(command.words)}` is not among the commands that you may run")
    return " ".join(map(_written, commands)).strip()


def _with_arguments(script: str, checks: Sequence[str]) -> str | None:
    """A check's own script may use all of the shell; only what is added to it must be literal."""
    if script in checks:
        return script
    for check in sorted(checks, key=len, reverse=True):
        if script.startswith(f"{check} ") and not check.endswith((";", "&", "|")):
            added = _parse(f": {script.removeprefix(check)}")
            if len(added) == 1:
                return " ".join([check, *map(shlex.quote, added[0].words[1:]), *added[0].redirections])
    return None


def _parse(script: str) -> list[_Command]:
    if len(script) > _MAX_LENGTH or "\0" in script:
        raise ToolError("the command is too long, or holds a NUL character")
    commands, position = [_Command()], 0
    while position < len(script):
        token = _TOKEN.match(script, position)
        if not token or (token["joiner"] and not commands[-1].words and token["joiner"] != "\n"):
            raise ToolError(
                f"`{script[position:][:20]}` cannot be checked; use plain words and quotes, joined by &&, ||, ; or |"
            )
        position = token.end()
        if token["word"]:
            commands[-1].words += shlex.split(token["word"])
        elif token["redirection"]:
            commands[-1].redirections.append(token["redirection"])
        elif token["joiner"] and commands[-1].words:
            commands.append(_Command(token["joiner"].replace("\n", ";")))
    if commands[-1] == _Command(";"):
        commands.pop()
    if not commands[-1].words:
        raise ToolError("a command is missing")
    return commands


def _written(command: _Command) -> str:
    words, assignments = list(command.words), []
    while words and (assignment := _ASSIGNMENT.match(words[0])):
        assignments.append(assignment[0] + shlex.quote(words.pop(0)[assignment.end() :]))
    # In quotes, a first word is never one of the shell's keywords.
    quoted = ["'" + word.replace("'", r"'\''") + "'" for word in words]
    return " ".join([command.joiner, *assignments, *quoted, *command.redirections])


def _is_allowed(words: list[str], allowed: Sequence[str], checks: Sequence[str]) -> bool:
    line = shlex.join(words)
    if any(fnmatchcase(line, pattern) or line == pattern.removesuffix(" *") for pattern in allowed):
        return True
    return any(words[: len(check)] == check for check in _simple(checks))


def _simple(checks: Sequence[str]) -> Iterator[list[str]]:
    for check in checks:
        try:
            first, *others = _parse(check)
        except ToolError:
            continue
        if not others:
            yield first.words


def _inspect(commands: Sequence[_Command], denials: Sequence[str], links: Links) -> None:
    """Any word may be a program, since no list of wrappers such as `env` and `timeout` is complete."""
    for command in commands:
        _refuse_denied([loose for word in command.words for loose in _loose_words(word)], denials, links)
        for place, word in enumerate(command.words):
            names, rest = _names(word, links), command.words[place + 1 :]
            if names & _BUILD_COMMANDS or ("ln" in names and len(commands) > 1):
                raise ToolError(f"with `{word}` in it, what this would run cannot be checked")
            if names & _SHELLS:
                if command.joiner == "|":
                    raise ToolError("a script that is piped into a shell cannot be checked")
                for argument in filter(str.strip, rest):
                    _inspect_nested(argument, denials, links)
                break  # that has covered the later words


def _inspect_nested(script: str, denials: Sequence[str], links: Links) -> None:
    """An inner script reaches its shell as it was written, so what that shell would expand is refused."""
    if re.search(r"[*?[{]", script):
        raise ToolError("a glob or a brace in an inner script cannot be checked")
    _inspect(_parse(script), denials, links)


def _loose_words(text: str) -> list[str]:
    return re.findall(r"[^\s;|&<>()`]+", re.sub(r"""['"\\]""", "", text))


def _refuse_denied(words: Sequence[str], denials: Sequence[str], links: Links) -> None:
    """`git push *` also denies `git -C . push`: the pattern's words need only come in order."""
    for denial in denials:
        program, *arguments = [word for word in _loose_words(denial) if word != "*"] or ["*"]
        for place, word in enumerate(words):
            if any(fnmatchcase(name, program.rpartition("/")[2]) for name in {word, *_names(word, links)}):
                later = iter(words[place + 1 :])
                if all(any(fnmatchcase(found, argument) for found in later) for argument in arguments):
                    raise ToolError(f"the rule run({denial}) denies this")


def _names(word: str, links: Links) -> set[str]:
    names = [re.split(r"[/=]", word)[-1]]
    for name in names:  # grows as links lead to further ones
        names += [target for target in links.get(name, ()) if target not in names]
    return set(names)
