"""A repository's own rules, from its settings."""

import re2

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.errors import InputError
from ci_resolver.runners.shared.patterns import compiled
from ci_resolver.settings.schema import RuleSettings, Settings


def own_rules(settings: Settings) -> tuple[Rule, ...]:
    return tuple(map(_checked, settings.rules))


def _checked(rule: RuleSettings) -> Rule:
    try:
        search = compiled(rule.pattern).search
    except re2.error as error:
        raise _bad(rule, f"its pattern is not valid RE2: {error.args[0].decode(errors='replace')}") from error
    if search(b""):
        raise _bad(rule, "its pattern matches an empty line, and so every log")
    for line in (*rule.matches, *rule.ignores):
        if bool(search(line.encode())) != (line in rule.matches):
            raise _bad(rule, f"it {'does not match' if line in rule.matches else 'matches'} its example {line!r}")
    return Rule(rule.id, rule.failure_class, Kind.ROOT, rule.pattern, advice=rule.advice, retryable=rule.retryable)


def _bad(rule: RuleSettings, problem: str) -> InputError:
    return InputError("bad-settings", f"the rule {rule.id} cannot be used: {problem}")
