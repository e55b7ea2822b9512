"""Asking known runners to say which tests they ran, without changing which they run."""

import re
from pathlib import Path

from ci_resolver.domain.checks import Step

_ONE_COMMAND = re.compile(r"[\w ./=:@,-]+")
_LISTS_WITH = (
    (r"(?:npx )?jest\b", "--verbose"),
    (r"(?:npx )?vitest\b", "--reporter=verbose"),
    (r"python3? -m unittest\b", "-v"),
)
_OWN_REPORT = re.compile(r"--junit-?xml[= ]([\w./-]+)")


def listing_script(script: str, step: Step) -> str:
    command = "".join(step.commands[:1])
    option = next((option for runner, option in _LISTS_WITH if re.match(runner, command)), None)
    return (option and "--reporter" not in command and with_arguments(script, step, option)) or script


def with_arguments(script: str, step: Step, arguments: str) -> str | None:
    """Only a lone command, or a package script that is one, can safely be given more."""
    if len(step.commands) != 1 or not all(map(_ONE_COMMAND.fullmatch, (script, step.commands[0]))):
        return None
    if script == step.commands[0]:
        return f"{script} {arguments}"
    return f"{script} -- {arguments}" if re.fullmatch(r"npm (?:run )?[\w:-]+", script) else None


def listing_variables(env: dict[str, str], report: Path) -> dict[str, str]:
    return {
        "PYTEST_ADDOPTS": f"{env.get('PYTEST_ADDOPTS', '')} --junitxml='{report}'",
        "GOFLAGS": f"{env['GOFLAGS']} -v",
    }


def own_reports(step: Step) -> tuple[str, ...]:
    """A report that the command asks for takes the place of ours."""
    named = _OWN_REPORT.search(" ".join((step.run, *step.commands)))
    return (f"{step.directory}/{named[1]}",) if named and ".." not in named[1] and named[1][0] != "/" else ()
