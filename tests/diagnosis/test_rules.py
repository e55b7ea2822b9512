import pytest

from ci_resolver.diagnosis import diagnose
from ci_resolver.diagnosis.rules import matching, rules


@pytest.mark.parametrize("rule", rules(), ids=lambda rule: rule.id)
def test_rule_agrees_with_its_examples(rule):
    assert rule.matches and rule.ignores
    for line in rule.matches:
        (symptom,) = diagnose(f"starting\n{line}\n".encode(), exit_code=1).symptoms
        assert (symptom.rule, symptom.failure_class, symptom.error.line) == (rule.id, rule.failure_class, 2)
        assert symptom.retryable == rule.retryable
    assert not list(matching("\n".join(rule.ignores)))


def test_no_such_version_after_an_outage_is_the_outage():
    log = b"WARNING: Retrying: Temporary failure in name resolution\n" * 3
    log += b"ERROR: No matching distribution found for cart\n"
    assert [(each.rule, each.retryable) for each in diagnose(log, exit_code=1).symptoms] == [("dns-lookup", True)]
