"""The environments in a tox.ini."""

import re
from dataclasses import dataclass

_SECTION = re.compile(r"^\[testenv:?(.*)\]((?:\n(?!\[).*)*)", re.MULTILINE)
_COMMANDS = re.compile(r"^commands\s*=(.*(?:\n(?:[ \t#].*|))*)", re.MULTILINE)


@dataclass(frozen=True)
class Environment:
    line: int
    commands: list[str]  # with tox's conditions and substitutions as written
    ignores_outcome: str  # the line that says so, or empty


def environments_in(text: str) -> dict[str, Environment]:
    found = {}
    for section in _SECTION.finditer(text):
        written, ignored = _COMMANDS.search(section[2]), re.search(r"(?im)^ignore_outcome\s*=\s*true", section[2])
        lines = map(str.strip, re.sub(r"\\\n\s*", " ", written[1]).split("\n") if written else ())
        commands = [line for line in lines if line and not line.startswith(("#", ";"))]
        line = text.count("\n", 0, section.start()) + 1
        found[section[1] or "testenv"] = Environment(line, commands, ignored[0] if ignored else "")
    return found
