"""Words that only start another command: `env`, `uv run`, `npx`, `python -m`."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)\+?=(.*)", re.DOTALL)
PYTHON = re.compile(r"(?:python|pypy)[\d.]*|py")

_UV_OPTIONS = """--with --with-requirements --with-editable --group --only-group --no-group --extra --python -p
    --package --project --directory --env-file --resolution --index"""
# Each launcher, with those of its options that take a value.
_LAUNCHERS = {
    "env": "-u -C",
    "cross-env": "",
    "time": "",
    "exec": "",
    "command": "",
    "nohup": "",
    "nice": "-n",
    "timeout": "-k -s",
    "xargs": "-n -I -P -L -d",
    "xvfb-run": "-s -n --server-args",
    "dotenv": "-e",
    "npx": "-p --package",
    "bunx": "",
    "npm exec": "-p --package",
    "pnpm exec": "",
    "yarn exec": "",
    "bundle exec": "",
    "uv run": _UV_OPTIONS,
    "poetry run": "",
    "pdm run": "",
    "pipenv run": "",
    "rye run": "",
    "rustup run": "",
    "coverage run": "--source --rcfile --omit --include --data-file --context --concurrency",
    "c8": "-r --reporter -x --exclude -n --include -o --lines --branches --functions --statements -c --config",
    "nyc": "-r --reporter -x --exclude -n --include --lines --branches --functions --statements",
}
_TAKES_AN_OPERAND = ("timeout", "rustup run")
# Their commands also run without them, from .venv/bin or node_modules/.bin.
_OPTIONAL = ("uv run", "poetry run", "pdm run", "pipenv run", "rye run", "pnpm exec", "yarn exec", "bunx")
_OWN_SUBCOMMANDS = ("check-coverage", "report", "merge")


@dataclass(frozen=True)
class Launch:
    start: int  # where the command proper begins
    optional: tuple[tuple[str, range], ...]  # launchers that can be left out, with their words
    is_module: bool  # run by `python -m`
    downloads: bool
    only_sets_variables: bool  # nothing but assignments comes before the command


def program_name(word: str) -> str:
    name = posixpath.basename(word)
    versioned = re.fullmatch(r"(pip)[\d.]+|(clang-format)-[\d.]+", name)
    return versioned[1] or versioned[2] if versioned else re.sub(r"(?<=.)@.*", "", name)


def find_command(words: Sequence[str]) -> Launch:
    position = 0
    optional = []
    is_module = downloads = launched = False
    while position < len(words):
        if ASSIGNMENT.fullmatch(words[position]):
            position += 1
            continue
        program = program_name(words[position])
        launcher = next((n for n in (" ".join([program, *words[position + 1 :][:1]]), program) if n in _LAUNCHERS), "")
        if PYTHON.fullmatch(program):
            end = _after_options(words, position + 1, "-W -X")
            if end == len(words) or not re.fullmatch(r"-[A-Za-z]*m", words[end - 1]):
                break
        elif launcher:
            end = _after_options(words, position + len(launcher.split()), _LAUNCHERS[launcher])
            end += launcher in _TAKES_AN_OPERAND
            options = words[position:end]
            if end >= len(words) or words[end] in _OWN_SUBCOMMANDS or (launcher == "command" and len(options) > 1):
                break
            if launcher in ("npx", "npm exec", "bunx"):
                downloads |= bool({"-y", "--yes"} & set(options)) or "@" in words[end][1:]
            downloads |= launcher == "uv run" and any(option.startswith("--with") for option in options)
            if launcher in _OPTIONAL and words[end - 1] != "-m":
                optional.append((program, range(position, end)))
        else:
            break
        is_module = bool(re.fullmatch(r"-[A-Za-z]*m", words[end - 1]))
        launched |= launcher not in ("env", "cross-env")
        position = end
    return Launch(position, tuple(optional), is_module, downloads, not launched)


def _after_options(words: Sequence[str], position: int, with_value: str) -> int:
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in with_value.split() else 1
    return min(position, len(words))
