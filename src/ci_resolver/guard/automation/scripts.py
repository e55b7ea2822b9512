"""The checks in a shell script, and whether each can fail it."""

import re
from contextlib import suppress
from dataclasses import replace

from ci_resolver.guard.automation.model import Check, Handling
from ci_resolver.guard.automation.purposes import check_in
from ci_resolver.project import shell

_EXPRESSION = re.compile(r"\$\{\{.*?\}\}")
_RAISES_AGAIN = re.compile(r"\$\{?\?|PIPESTATUS|LASTEXITCODE|\b(?:exit|return)\b(?! +0)|\bfalse\b|\w=\w|\b(?:die|fail)")
_READS_STATUS = re.compile(r"\$\{?\?|PIPESTATUS|LASTEXITCODE")
_ONLY_PRINTS = re.compile(r"[^|;&\n]*(?:&\d\s*)?\|&?\s*(?:tee|cat|tail|head|sed)\b")
_RETRIES = re.compile(r"\b(?:travis_retry|retry|until)\s|\b(?:for|while)\b.*(?:&&|then)\s*(?:break|exit 0)", re.DOTALL)
_STOPS = re.compile(r"exit 0|exit|circleci(?:-agent)? step halt")


def checks_in(script: str, line: int, *, stops_on_error: bool = True, pipefail: bool = False) -> list[Check]:
    script = _EXPRESSION.sub(lambda found: re.sub(r"[^\w${}.-]", "", found[0]), script)
    checks: list[Check] = []
    lenient = "" if stops_on_error else "(later commands hide its exit status)"
    stopped = ""
    position = 0
    statements = _statements(script)
    for index, statement in enumerate(statements):
        start = max(script.find(statement.text, position), position)
        position = start + len(statement.text)
        if statement.text.startswith("set "):
            if switch := re.search(r" ([+-])(?:[a-z]*e|o errexit)", statement.text):
                lenient = statement.text if switch[1] == "+" else ""
            pipefail = "+o" not in statement.text if "pipefail" in statement.text else pipefail
        if _STOPS.fullmatch(statement.text):
            stopped = statement.text
        rest = script[position:]
        is_last = index == len(statements) - 1 or re.fullmatch(r"(?:\s*&&[^;\n]*)+\s*", rest)
        hidden = "" if is_last or statement.function or _READS_STATUS.search(rest) else lenient
        here = line + script.count("\n", 0, start)
        for check in _checks_of(statement, hidden, pipefail or "PIPESTATUS" in rest, "wait" in rest):
            checks.append(replace(check, line=here, handling=check.handling.within(Handling(disabled=stopped))))
    return checks


def _statements(script: str) -> list[shell.Statement]:
    with suppress(shell.ShellSyntaxError):
        return shell.parse(script)
    statements = []
    for line in script.split("\n"):  # PowerShell and batch files mostly read well a line at a time
        with suppress(shell.ShellSyntaxError):
            statements += shell.parse(line)
    return statements


def _checks_of(statement: shell.Statement, hidden: str, pipefail: bool, is_awaited: bool) -> list[Check]:
    checks = [check for inner in statement.substitutions for check in checks_in(inner, 0, pipefail=True)]
    position = 0
    for command in statement.commands:
        start = position
        for word in command.words:
            position = max(statement.text.find(word.source, position), position) + len(word.source)
        written = " ".join(word.source for word in command.words)
        check = check_in([word.value for word in command.words], written)
        if check is None:
            continue
        head, tail = statement.text[: max(position - len(written), start)], statement.text[position:]
        shown = statement.text if statement.text.count("\n") < 8 else written + tail.partition("\n")[0]
        fallback = re.match(r"[^;\n]*?\|\|\s*(.*)", tail, re.DOTALL)
        repeats = bool(fallback and check.tool.split()[0] in fallback[1].partition("\n")[0].split()[:3])
        repeats |= bool(re.search(re.escape(written) + r"\s*\|\|\s*" + re.escape(written), statement.text))
        swallowed = (
            (fallback and not repeats and not _RAISES_AGAIN.search(fallback[1]))
            or (not pipefail and _ONLY_PRINTS.match(tail))
            or (tail.strip() == "&" and not is_awaited)
        )
        is_condition = re.search(r"(?:\bif|!)\s*$", head)
        handling = Handling(
            tolerated="" if is_condition else shown if swallowed else "" if fallback else hidden,
            disabled=shown if re.search(r"\bif false\b|\bfalse\s*&&\s*$|\btrue\s*\|\|\s*$", head) else "",
            retried=shown if repeats or _RETRIES.search(shown) else "",
        )
        checks.append(replace(check, handling=handling))
    return checks
