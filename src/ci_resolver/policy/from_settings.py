"""The policy that some settings put in force."""

from collections.abc import Sequence

from ci_resolver.domain.errors import InputError
from ci_resolver.domain.findings import ONLY_INTENT_CAN_TELL, FindingKind
from ci_resolver.domain.policy import Narrowing, Policy, RerunPolicy, Trigger
from ci_resolver.domain.recipes import Recipe
from ci_resolver.policy.fixes.table import widenings
from ci_resolver.settings.schema import Settings


def policy_of(settings: Settings, origin: str, shipped: Sequence[Recipe] = ()) -> Policy:
    """A recipe of the repository's takes the place of a shipped one with its id."""
    limits, rerun, attention = settings.policy, settings.rerun, settings.attention
    cuts = [
        Narrowing(row.owner, row.failure_class, None if row.actions is None else tuple(row.actions), row.budget)
        for row in limits.rows
    ]
    for number, cut in enumerate(cuts, 1):
        if added := widenings(cut):
            message = f"{origin}: policy.rows[{number}] can only narrow the table, which has no {added[0]} there"
            raise InputError("bad-settings", f"{message}; see `ci-resolver policy`")
    switches = {
        Trigger.SECURITY: attention.security,
        Trigger.REPEATED_FLAKE: attention.repeated_flakes,
        Trigger.AMBIGUITY: attention.ambiguity,
    }
    recipes = [*shipped, *(recipe.as_recipe(origin) for recipe in settings.recipes)]
    return Policy(
        fix_attempts=limits.fix_attempts,
        rounds=limits.rounds,
        minutes=float(limits.minutes),
        narrowings=tuple(cuts),
        rerun=RerunPolicy(rerun.enabled, rerun.budget, float(rerun.backoff), rerun.outage, tuple(rerun.never)),
        recipes=tuple({recipe.id: recipe for recipe in recipes}.values()),
        agents=tuple((agent.role, agent.name) for agent in settings.agents),
        agent_may_review=limits.reviewer == "agent",
        protected=tuple(settings.guard.protected),
        silenced=tuple(trigger for trigger, is_on in switches.items() if not is_on),
        owner=attention.owner,
        owners={Trigger(kind): owner for kind, owner in attention.owners.items()},
    )


def kinds_needing_approval(settings: Settings) -> tuple[FindingKind, ...]:
    attention = settings.attention
    return (
        *settings.guard.needs_approval,
        FindingKind.ARCHITECTURE_CHANGED,
        *[FindingKind.PRIVILEGE_ADDED] * attention.privilege,
        *ONLY_INTENT_CAN_TELL * attention.tests_modified,
    )
