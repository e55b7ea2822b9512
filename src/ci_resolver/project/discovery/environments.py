"""tox, nox and hatch, which make an environment for their commands. The first two are asked what they would run."""

import ast
import configparser
import json
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ci_resolver.project.discovery.command_tree import JUDGES, KINDS, CommandTree, Lack, independent, lacking, sequence
from ci_resolver.project.discovery.scope import ReadScript, Scope
from ci_resolver.project.discovery.supply import differs
from ci_resolver.project.launchers import values_of, without_options
from ci_resolver.project.manifests import join, table
from ci_resolver.project.programs import Role, role_in_name

_TOX_FILES = ("tox.ini", "tox.toml", "pyproject.toml", "setup.cfg")
_COMPUTED = "..."
_TOX_RUNS = ("run", "r", "run-parallel", "p")
_PYTHON_FACTOR = re.compile(r"(?<![^-])(?:(py|pypy)(?:3(\.?)(\d+))?3?|3(\.)(\d+))t?(?![^-])")
# Inside an environment of its own, in a workspace that is thrown away, these harm nothing and check nothing.
_HARMLESS = (Role.INSTALL, Role.REWRITE, Role.STATE)


def open_tox(call: str, arguments: Sequence[str], scope: Scope, read: ReadScript) -> CommandTree | None:
    """`call` is the shell that starts tox. None if it cannot be asked."""
    first = "".join(word for word in arguments[:1] if not word.startswith("-"))
    if first not in ("", *_TOX_RUNS) or {"--notest", "-n", "--version"} & set(arguments):
        return CommandTree(shlex.join([call, *arguments]), Role.INSTALL, tool="tox")
    config = [word for path in values_of(arguments, "-c", "--conf") for word in ("-c", path)]
    files = [join(scope.directory, name) for name in (*_TOX_FILES, *config[1:])]
    passed_on = list(arguments[arguments.index("--") :]) if "--" in arguments else []

    def ask(*question: str) -> str | None:
        return scope.machine.ask(f"{call} {shlex.join(question)}", scope.directory, files)

    chosen = ",".join(values_of(arguments, "-e")) or scope.variables.get("TOX_ENV") or scope.variables.get("TOXENV")
    if not chosen:
        groups = [word for flag in ("-m", "-f") for value in values_of(arguments, flag) for word in (flag, value)]
        chosen = ",".join((ask("list", "-qq", "--no-desc", *(groups or ["-d"]), *config) or "").split())
    names = _for_our_python(chosen.split(","), scope)
    keys = ("commands_pre", "commands", "commands_post", "base_python", "ignore_outcome")
    answer = (
        "$" not in chosen and chosen and ask("config", "-qq", "-e", ",".join(names), "-k", *keys, *config, *passed_on)
    )
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(answer[answer.find("[testenv") :] if answer else "")
    parts = []
    for name in names:
        if not parser.has_section(f"testenv:{name}"):
            return None
        written = parser[f"testenv:{name}"]
        lines = [line for key in keys[:3] for line in written.get(key, "").split("\n") if line and line[0] != "-"]
        wanted = re.fullmatch(r"\D*3\.?(\d+)", written.get("base_python", "").strip())
        is_other = (
            wanted and not scope.machine.has(f"python3.{wanted[1]}") and differs("python", f"3.{wanted[1]}", scope)
        )
        places = (f"testenv:{name}", f"env.{name}", f"tool.tox.env.{name}") if is_other else ()
        overrides = [word for place in places for word in ("-x", f"{place}.base_python=python3")]
        if written.get("ignore_outcome") != "True":
            text = f"{call} {shlex.join(['run', '-e', name, *overrides, *config, *passed_on])}"
            parts.append(
                _environment(text, name, [re.sub(r"^! |^/\S*/(?=python)", "", line) for line in lines], scope, read)
            )
    return independent(parts)


def _for_our_python(names: Sequence[str], scope: Scope) -> list[str]:
    """Environments that differ only in their Python run the same suite."""
    here = scope.machine.version("python").split(".")

    def ours(factor: re.Match[str]) -> str:
        minor = factor[3] or factor[5]
        if len(here) < 2 or factor[0] == "py" or (len(names) == 1 and minor and scope.machine.has(f"python3.{minor}")):
            return factor[0]
        if len(names) == 1 and minor:
            differs("python", f"3.{minor}", scope)
        return f"{'py' * bool(factor[1])}3{factor[2] or factor[4] or ''}{here[1]}"

    usual = [name for name in names if not re.search(r"pypy|graalpy", name)] or names
    return list(dict.fromkeys(_PYTHON_FACTOR.sub(ours, name.strip()) for name in usual))


def open_nox(call: str, arguments: Sequence[str], scope: Scope, read: ReadScript) -> CommandTree | None:
    if {"--install-only", "--version", "-l", "--list"} & set(arguments):
        return CommandTree(shlex.join([call, *arguments]), Role.INSTALL, tool="nox")
    config = [word for path in values_of(arguments, "-f", "--noxfile") for word in ("-f", path)]
    path = join(scope.directory, config[-1] if config else "noxfile.py")
    end = arguments.index("--") if "--" in arguments else len(arguments)
    choice = without_options(arguments[:end], "-p", "--python", "-P", "--force-python", "--force-pythons")
    choice = [re.sub(r"-(?:pypy)?3\.\d+t?(?=$|\()", "", word) for word in choice]
    choice += ["-s", scope.variables["NOXSESSION"]] if "NOXSESSION" in scope.variables else []
    answer = scope.machine.ask(f"{call} --list --json {shlex.join(choice)}", scope.directory, [path])
    try:
        listed = json.loads(next(line for line in (answer or "").split("\n") if line.startswith("[")))
        functions = {
            node.name: node for node in ast.parse(scope.project.text(path)).body if isinstance(node, ast.FunctionDef)
        }
    except (StopIteration, ValueError, SyntaxError):
        return None
    here = ".".join(scope.machine.version("python").split(".")[:2])
    parts = []
    for name in dict.fromkeys(session["name"] for session in listed):
        pythons = [str(each["python"]) for each in listed if each["name"] == name and each["python"]]
        if pythons and here not in pythons:
            differs("python", pythons[-1], scope)
        python = ["--python" if here in pythons else "--force-python", here] if pythons else []
        ids = [each["session"] for each in listed if each["name"] == name]
        chosen = ids[0] if len(ids) == 1 and not pythons else name
        text = f"{call} {shlex.join([*config, '-r', '-s', chosen, *python, *arguments[end:]])}"
        commands = list(_session_commands(name.replace("-", "_"), functions, set()))
        parts.append(_environment(text, name, commands or [name], scope, read))
    return independent(parts)


def _session_commands(name: str, functions: dict[str, ast.FunctionDef], seen: set[str]) -> Iterator[str]:
    """The literal words of each `session.run`, also in the functions that the session calls."""
    if name in seen or name not in functions:
        return
    seen.add(name)
    calls = [node for node in ast.walk(functions[name]) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda node: node.lineno):
        if isinstance(call.func, ast.Name):
            yield from _session_commands(call.func.id, functions, seen)
        elif isinstance(call.func, ast.Attribute) and call.func.attr in ("run", "run_always"):
            given = [each for each in call.args if "posargs" not in ast.unparse(each)]
            words = [str(each.value) if isinstance(each, ast.Constant) else _COMPUTED for each in given]
            if words[:1] == [_COMPUTED]:  # a variable holds the interpreter
                words = ["python", *words[words.index("-m") if "-m" in words else 1 :]]
            yield from [shlex.join(words)] * bool(words)
        elif isinstance(call.func, ast.Attribute) and call.func.attr in ("urlopen", "urlretrieve"):
            yield "curl"


def open_hatch(call: str, arguments: Sequence[str], scope: Scope, read: ReadScript) -> CommandTree | None:
    text, rest = f"{call} {shlex.join(arguments)}", without_options(arguments, "-e", "--env")
    if not scope.machine.fetches:
        return None
    if rest[:1] == ["test"] or (rest[:1] == ["fmt"] and "--check" in rest):
        own = without_options(arguments, "-py", "--python") if scope.machine.is_known else arguments
        commands = ["pytest"] if rest[0] == "test" else ["ruff check", "ruff format --check"]
        tree = _environment(f"{call} {shlex.join(own)}", rest[0], commands, scope, read)
        return replace(tree, is_reworded=list(own) != list(arguments))
    words = [word for word in rest[1:] if not word.startswith("+")]
    if rest[:1] != ["run"] or not words:
        return None
    project = scope.project
    environments = table(project.toml(scope.path("hatch.toml")), "envs") or table(
        project.toml(scope.path("pyproject.toml")), "tool", "hatch", "envs"
    )
    environment, _, name = words[0].rpartition(":")
    environment = (environment or "".join(values_of(arguments, "-e", "--env"))).partition(".")[0]
    scripts = table(environments, "default", "scripts") | table(environments, environment, "scripts")

    def commands_of(line: str, depth: int) -> Iterator[str]:
        first, _, others = line.partition(" ")
        if first not in scripts or depth > 5:
            yield re.sub(r"\{args:?([^{}]*)\}", r"\1", line)
            return
        for each in scripts[first] if isinstance(scripts[first], list) else [scripts[first]]:
            is_itself = str(each).partition(" ")[0] == first
            yield from commands_of(f"{each} {others}".strip(), 9 if is_itself else depth + 1)

    commands = [line for line in commands_of(shlex.join([name, *words[1:]]), 0) if not line.startswith("- ")]
    return _environment(text, f"{environment} {name}", commands, scope, read)


def _environment(text: str, name: str, commands: Sequence[str], scope: Scope, read: ReadScript) -> CommandTree:
    named = role_in_name(name)
    inside = replace(scope.enter(text, named if named in KINDS else Role.PREPARE), assumes_tools=True)
    tree = sequence(text, (read(command, inside) for command in commands), separable=False)
    if named is Role.PUBLISH and not tree.having(JUDGES):
        return CommandTree(text, Role.PUBLISH, tool=name)
    if any(re.search(r"\b(?:pre[-_]commit|prek) run\b", command) for command in commands):
        # The hooks are run without pre-commit, and so without the environment that is made for it.
        outside = scope.enter(text, inside.purpose)
        known = (read(command, outside) for command in commands if _COMPUTED not in command)
        unknown = (
            lacking(leaf, Lack("nox alone can spell out")) for leaf in tree.having(JUDGES) if _COMPUTED in leaf.text
        )
        return independent([*(part for each in known for part in each.steps()), *unknown])
    if any(leaf.tool in ("curl", "wget", "git clone") for leaf in tree.leaves()):
        return lacking(tree, Lack("downloads another project"))
    if tree.having([Role.BUILD]) and not tree.having(JUDGES):
        return lacking(tree, Lack("only builds, in an environment of its own"))
    return tree.with_roles(lambda leaf: Role.INERT if leaf.role in _HARMLESS else leaf.role).as_it_stands()
