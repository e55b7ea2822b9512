"""just, task, poe and pdm's scripts, which run named commands in the project's own environment."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ci_resolver.project.discovery.command_tree import CommandTree, sequence, without_errexit
from ci_resolver.project.discovery.scope import ReadScript, Scope
from ci_resolver.project.discovery.task_runners import believing_name
from ci_resolver.project.manifests import table
from ci_resolver.project.programs import role_in_name

_SETS_THE_SCENE = re.compile(r"(?m)^\s*(?:export |set (?:export|dotenv|working)|\[working|(?:env|dotenv|dir):|#!)")
_MORE_THAN_COMMANDS = re.compile(r"'(?:env\w*|cwd|working_dir|args|script|call|expr|ignore_fail|keep_going|_)':|\$")
_MAX_DEPTH = 10


def open_just(call: str, arguments: Sequence[str], scope: Scope, read: ReadScript) -> CommandTree | None:
    files = [path for path in scope.project.paths if re.search(r"(?i)justfile$|\.just$", path)]
    answer = scope.machine.ask(f"{call} --dry-run {shlex.join(arguments)}", scope.directory, files)
    return _dry_run(call, arguments, answer.split("\n") if answer else None, files, scope, read)


def open_task(call: str, arguments: Sequence[str], scope: Scope, read: ReadScript) -> CommandTree | None:
    files = [path for path in scope.project.paths if re.search(r"(?i)taskfile[^/]*\.ya?ml$", path)]
    answer = scope.machine.ask(f"{call} --dry --verbose {shlex.join(arguments)}", scope.directory, files)
    commands = answer and re.findall(r"(?ms)^task: \[[^]]+\] (.*?)(?=^task: |\Z)", answer)
    return _dry_run(call, arguments, commands, files, scope, read)


def _dry_run(
    call: str,
    arguments: Sequence[str],
    lines: Sequence[str] | None,
    files: Sequence[str],
    scope: Scope,
    read: ReadScript,
) -> CommandTree | None:
    if not lines:
        return None
    is_literal = not any(_SETS_THE_SCENE.search(scope.project.text(path)) for path in files)
    name = " ".join(word for word in arguments if re.fullmatch(r"\w[\w:-]*", word))
    commands = [line.strip() for line in lines if line.strip()] if is_literal else ["\n".join(lines)]
    return _named(f"{call} {shlex.join(arguments)}".strip(), name, commands, is_literal, scope, read)


def open_poe(call: str, arguments: Sequence[str], scope: Scope, read: ReadScript) -> CommandTree | None:
    return _from_table(call, arguments, tasks_of("poe", scope), scope, read)


def open_pdm_script(
    call: str, name: str, arguments: Sequence[str], scope: Scope, read: ReadScript
) -> CommandTree | None:
    return _from_table(call.removesuffix(name).strip(), [name, *arguments], tasks_of("pdm", scope), scope, read)


def tasks_of(tool: str, scope: Scope) -> dict[str, Any]:
    return table(
        scope.project.toml(scope.path("pyproject.toml")), "tool", tool, "tasks" if tool == "poe" else "scripts"
    )


def _from_table(
    call: str, arguments: Sequence[str], tasks: Mapping[str, Any], scope: Scope, read: ReadScript
) -> CommandTree | None:
    name = next((word for word in arguments if word in tasks), None)
    if name is None:
        return None
    commands = [re.sub(r"\{args:?([^{}]*)\}", r"\1", line) for line in _commands(tasks[name], tasks, 0)]
    commands[-1:] = [f"{last} {shlex.join(arguments[arguments.index(name) + 1 :])}".strip() for last in commands[-1:]]
    is_literal = not scope.assumes_tools and not _MORE_THAN_COMMANDS.search(repr(tasks))
    return _named(f"{call} {shlex.join(arguments)}", name, commands, is_literal, scope, read)


def _commands(task: object, tasks: Mapping[str, Any], depth: int) -> Iterator[str]:
    """A task is a command, a list of other tasks, or a table that holds either."""
    if isinstance(task, str):
        yield task
    elif isinstance(task, list) and depth < _MAX_DEPTH:
        for item in task:
            first = item.partition(" ")[0] if isinstance(item, str) else ""
            yield from _commands(tasks.get(first, item), tasks, depth + 1)
    elif isinstance(task, dict) and depth < _MAX_DEPTH:
        command = task.get("cmd", task.get("shell"))
        lists = (task.get(key) for key in ("deps", "sequence", "composite", "parallel"))
        others = [item for each in lists if isinstance(each, list) for item in each]
        yield from _commands([*others, *([task["ref"]] if "ref" in task else [])], tasks, depth + 1)
        yield from [shlex.join(map(str, command)) if isinstance(command, list) else str(command)] if command else []
        yield from (f"python -m {str(task[key]).partition(':')[0]}" for key in ("script", "call") if key in task)


def _named(
    text: str, name: str, commands: Sequence[str], is_literal: bool, scope: Scope, read: ReadScript
) -> CommandTree:
    inside = scope.enter(text, role_in_name(name))
    parts = (without_errexit(read(command, replace(inside, variables=dict(inside.variables)))) for command in commands)
    tree = believing_name(sequence(text, parts, separable=is_literal), name)
    return replace(tree, text=tree.spelled_out(), is_reworded=True) if is_literal and tree.holds_rewording else tree
