"""Make targets, package scripts, tox and nox sessions, Rake tasks, hooks and shell scripts as jobs."""

import ast
import json
import re
import shlex
from dataclasses import replace
from typing import Any

from ci_resolver.guard.automation.model import Check, Handling, Job
from ci_resolver.guard.automation.purposes import purpose_in_name, purpose_of_tool
from ci_resolver.guard.automation.scripts import checks_in
from ci_resolver.project import programs
from ci_resolver.project.ci.document import line_of, mapping, sequence, text, text_mapping, texts
from ci_resolver.project.discovery.command_tree import Role

_TARGET = re.compile(r"^([\w%/. -]+):(?!:?=)([^\n#]*).*((?:\n(?:[\t #].*|if.*|else.*|endif.*|))*)", re.MULTILINE)
_MAKE_VARIABLE = re.compile(r"^(?:export )?(\w+)\s*[:?+]?=[ \t]*(.*)", re.MULTILINE)
_TOX_SECTION = re.compile(r"^\[testenv:?(.*)\]((?:\n(?!\[).*)*)", re.MULTILINE)
_TOX_COMMANDS = re.compile(r"^commands\s*=(.*(?:\n(?:[ \t#].*|))*)", re.MULTILINE)
_RAKE_TASK = re.compile(r"^\s*task\W+(\w+)['\"]?(?::|\s*=>)\s*(?:%[iw])?(\[[^\]]*\]|.*)", re.MULTILINE)


def _line_at(source: str, position: int) -> int:
    return source.count("\n", 0, position) + 1


def _tolerated(checks: list[Check], shown: str) -> list[Check]:
    return [replace(check, handling=check.handling.within(Handling(tolerated=shown))) for check in checks]


def makefile(source: str, path: str) -> list[Job]:
    variables = dict(_MAKE_VARIABLE.findall(source.replace("\\\n", " ")))

    def expanded(command: str) -> str:
        return re.sub(r"\$[({](\w+)[)}]", lambda found: variables.get(found[1], found[0]), command).replace("$$", "$")

    jobs = []
    joined = source.replace("\\\n", " ")
    for target in _TARGET.finditer(joined):
        name = target[1].strip()
        if name.startswith("."):
            continue
        line = _line_at(source, source.find(f"\n{target[1]}:") + 1)
        checks = [check for needed in target[2].split() for check in checks_in(f"make {needed}", line)]
        for offset, command in enumerate(target[3].split("\n")):
            bare = command.lstrip("\t @+-")
            found = checks_in(expanded(bare), line + offset, stops_on_error=False, pipefail="pipefail" in source)
            checks += _tolerated(found, command.strip() if "-" in command.removesuffix(bare) else "")
        jobs.append(Job(name, path, line, checks))
    return jobs


def package_scripts(source: str, path: str) -> list[Job]:
    jobs = []
    for name, script in text_mapping(mapping(json.loads(source)).get("scripts")).items():
        line = _line_at(source, max(source.find(f'"{name}":', source.find('"scripts"')), 0))
        jobs.append(Job(name, path, line, checks_in(script, line, stops_on_error=False)))
    return jobs


def tox(source: str, path: str) -> list[Job]:
    jobs = []
    for section in _TOX_SECTION.finditer(source):
        line = _line_at(source, section.start())
        ignored = re.search(r"(?im)^ignore_outcome\s*=\s*true", section[2])
        commands = _TOX_COMMANDS.search(section[2])
        checks = []
        for command in commands[1].replace("\\\n", " ").split("\n") if commands else ():
            command = re.sub(r"^[\w,!{}-]+:\s", "", command.strip()).replace("{envpython}", "python")
            found = checks_in(re.sub(r"\{posargs:?([^}]*)\}", r"\1", command).lstrip("- "), line)
            checks += _tolerated(found, command if command.startswith("-") else ignored[0] if ignored else "")
        jobs.append(Job(section[1] or "testenv", path, line, checks))
    return jobs


def nox(source: str, path: str) -> list[Job]:
    jobs = []
    for function in ast.parse(source).body:
        if not isinstance(function, ast.FunctionDef):
            continue
        checks = []
        for call in ast.walk(function):
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr == "run":
                words = [str(word.value) if isinstance(word, ast.Constant) else "$_" for word in call.args]
                codes = (ast.unparse(word) for word in call.keywords if word.arg == "success_codes")
                shown = next((code for code in codes if re.search(r"\b1\b", code)), "")
                checks += _tolerated(checks_in(shlex.join(words), call.lineno), shown)
        jobs.append(Job(function.name, path, function.lineno, checks))
    return jobs


def rakefile(source: str, path: str) -> list[Job]:
    jobs = []
    for task in _RAKE_TASK.finditer(source):
        line = _line_at(source, task.start(1))
        names = [name for name in re.findall(r"\w[\w:]*", task[2]) if name != "do"]
        jobs.append(Job(task[1], path, line, [check for name in names for check in checks_in(f"rake {name}", line)]))
    commands = re.finditer(r"""(?m)^\s*sh\W+?(['"])(.*?)\1""", source)
    checks = [check for found in commands for check in checks_in(found[2], _line_at(source, found.start(2)))]
    return [*jobs, Job("test commands", path, 1, checks)]


def pre_commit(document: dict[str, Any], path: str) -> list[Job]:
    checks = []
    for repository in sequence(document.get("repos")):
        for hook in map(mapping, sequence(mapping(repository).get("hooks"))):
            name, line = text(hook.get("id")), line_of(hook.get("id"))
            known = programs.identify(name.removesuffix("-check"), [])
            is_linter = known and known[1] in (Role.LINT, Role.TYPE)
            purpose = purpose_of_tool(name) or ("lint" if is_linter or "lint" in name else "")
            handling = Handling(disabled="stages: [manual]" if texts(hook.get("stages")) == ("manual",) else "")
            words = tuple(word for word in texts(hook.get("args")) if word != "--fix")
            own = [Check(known[0] if known else name, purpose, words, f"id: {name}", line)] if purpose else []
            for check in checks_in(text(hook.get("entry")), line) or own:
                checks.append(replace(check, handling=check.handling.within(handling)))
    return [Job("lint hooks", path, 1, checks)]


def shell_script(source: str, path: str) -> list[Job]:
    first = source.partition("\n")[0]
    if not path.endswith("sh") and not re.match(r"#!.*sh\b", first):
        return []
    name = path.rpartition("/")[2]
    checks = checks_in(source, 1, stops_on_error=bool(re.match(r"#!.* -\w*e", first)))
    return [Job(name if purpose_in_name(name) else path, path, 1, checks)]
