"""Failures that one line gives away. The rules are the TOML files beside this one."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import re2

from ci_resolver.diagnosis.lines import Lines, joined
from ci_resolver.diagnosis.reading import Sighting
from ci_resolver.domain.diagnosis import FailureClass

# Where two rules match one line, the earlier wins.
_ECOSYSTEMS = ("system", "network", "python", "node", "go", "rust")
_CONTEXT_LINES = 5


@dataclass(frozen=True)
class Rule:
    id: str
    failure_class: FailureClass
    pattern: str  # RE2, searched in one line. The first group that matches names the missing thing.
    advice: str
    matches: tuple[str, ...]
    ignores: tuple[str, ...]
    retryable: bool = False
    # Its line is also what a tool says after a retryable error, which is then the cause.
    follows_outage: bool = False


@cache
def rules() -> tuple[Rule, ...]:
    files = (Path(__file__).with_name(f"{ecosystem}.toml") for ecosystem in _ECOSYSTEMS)
    return tuple(
        Rule(
            id=entry["id"],
            failure_class=FailureClass(entry["class"]),
            pattern=entry["pattern"],
            advice=entry["advice"],
            matches=tuple(entry["matches"]),
            ignores=tuple(entry["ignores"]),
            retryable=entry.get("retryable", False),
            follows_outage=entry.get("follows_outage", False),
        )
        for file in files
        for entry in tomllib.loads(file.read_text(encoding="utf-8"))["rule"]
    )


@cache
def _any_rule() -> Any:
    return re2.compile(("(?m)" + "|".join(f"(?:{rule.pattern})" for rule in rules())).encode())


@cache
def _compiled(pattern: str) -> Any:
    return re2.compile(pattern)


def matching(text: str) -> Iterator[tuple[int, Rule, str | None]]:
    """For each line that a rule matches: its index, the rule, and the thing that it names."""
    data = text.encode()
    index = start = 0
    while start <= len(data) and (hit := _any_rule().search(data, start)):
        index += data.count(b"\n", start, hit.start())
        end = data.find(b"\n", hit.start())
        end = len(data) if end < 0 else end
        row = data[data.rfind(b"\n", 0, hit.start()) + 1 : end].decode()
        for rule in rules():
            if match := _compiled(rule.pattern).search(row):
                yield index, rule, next(filter(None, match.groups()), None)
                break
        index, start = index + 1, end + 1


def sightings(lines: Lines) -> list[Sighting]:
    """One for each rule and thing named, since a tool repeats itself as it retries."""
    first: dict[tuple[Rule, str | None], int] = {}
    for index, rule, name in matching(joined(lines)):
        first.setdefault((rule, name), index)
    outage = any(rule.retryable for rule, _ in first)
    return [
        Sighting(
            failure_class=rule.failure_class,
            rule=rule.id,
            error=lines[index],
            block=lines[max(0, index - _CONTEXT_LINES) : index + _CONTEXT_LINES + 1],
            identity=[name or lines[index].text.strip()],
            code=name,
            retryable=rule.retryable,
            advice=rule.advice,
        )
        for (rule, name), index in first.items()
        if not (outage and rule.follows_outage)
    ]
