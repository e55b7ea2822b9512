import pytest

from ci_resolver.settings.narrowing import Ceiling
from ci_resolver.settings.parsing import parse_settings
from ci_resolver.settings.schema import Settings

OPERATOR = """
[policy]
fix_attempts = 5
reviewer = "agent"
[rerun]
enabled = true
never = ["deploy"]
[guard]
protected = ["infra/"]
"""


def in_force(repository, operator=OPERATOR):
    return Ceiling(parse_settings(operator, "operator")).over(parse_settings(repository, "repository"))


def test_a_repository_that_says_nothing_gets_the_operators_settings():
    assert in_force("") == (parse_settings(OPERATOR, "operator"), [])


def test_a_repository_can_lower_budgets_drop_actions_and_add_protections():
    settings, notes = in_force(
        '[policy]\nfix_attempts = 4\nreviewer = "person"\nrows = [{owner = "code", actions = ["recipe"]}]\n'
        '[rerun]\nenabled = false\nnever = ["e2e"]\n[guard]\nprotected = ["db/"]\n[forge]\nauthor_may_approve = false'
    )
    policy, rerun = settings.policy, settings.rerun
    assert (policy.fix_attempts, policy.reviewer, len(policy.rows), notes) == (4, "person", 1, [])
    assert (rerun.enabled, rerun.never, settings.guard.protected) == (False, ["deploy", "e2e"], ["infra/", "db/"])
    assert not settings.forge.author_may_approve


@pytest.mark.parametrize(
    ("table", "line"),
    [
        ("policy", "fix_attempts = 9"),
        ("policy", 'reviewer = "agent"'),
        ("rerun", "enabled = true"),
        ("rerun", "backoff = 0"),
        ("attention", "privilege = false"),
        ("forge", "review_approves = true"),
        ("forge", "experiments = true"),
        ("forge", 'status = "another"'),
        ("sandbox", 'readable = ["/"]'),
        ("sandbox", "enabled = false"),
        ("server", 'repositories = ["https://example.com/acme/other"]'),
    ],
)
def test_what_is_laxer_is_ignored_and_named(table, line):
    settings, (note,) = in_force(f"[{table}]\n{line}", "")
    assert (settings, f"{table}.{line.split()[0]}." in note) == (Settings(), True)


def test_a_repository_gets_no_agent_no_network_and_drops_no_protection():
    settings, (note,) = in_force(
        '[guard]\nneeds_approval = []\nprotected = ["!infra/"]\n[[checks]]\nname = "t"\nrun = "true"\nnetwork = true\n'
        '[[agents]]\nname = "mine"\nrole = "qa"\ncommand = ["true"]'
    )
    assert (settings.agents, settings.checks[0].network) == ([], False)
    assert settings.guard == parse_settings(OPERATOR, "operator").guard
    assert note.endswith("agents, guard.protected, network.")
