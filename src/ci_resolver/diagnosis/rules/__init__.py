"""Failures that one line gives away."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import re2

from ci_resolver.diagnosis.lines import Lines, joined
from ci_resolver.diagnosis.reading import Sighting
from ci_resolver.diagnosis.rules.catalogue import RULES
from ci_resolver.diagnosis.rules.model import Kind, Rule

_CONTEXT_LINES = 5


@cache
def rules() -> tuple[Rule, ...]:
    return tuple(rule for rule in RULES if rule.kind is Kind.ROOT)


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
