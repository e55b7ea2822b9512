"""The one question that the loop asks: given the facts so far, what now?"""

from collections.abc import Sequence
from dataclasses import dataclass

from ci_resolver.domain.approvals import History
from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.evidence import Evidence, Run
from ci_resolver.domain.fixes import Proposal
from ci_resolver.domain.recipes import Recipe, RecipeOrder
from ci_resolver.domain.resolution import Conclusion, Owner, Resolution
from ci_resolver.policy.attribution import attribute
from ci_resolver.policy.blame import blame
from ci_resolver.policy.cases import ENVIRONMENT_CLASSES, Trials, could_not_connect
from ci_resolver.policy.conclusion import conclude
from ci_resolver.policy.experiments import next_experiment, required_run
from ci_resolver.policy.fixing import fixable, judge, next_verification
from ci_resolver.policy.proof import next_proof_run
from ci_resolver.policy.recipe_orders import batches
from ci_resolver.policy.table import FIX_ATTEMPTS


@dataclass(frozen=True)
class Propose:
    orders: tuple[RecipeOrder, ...]


@dataclass(frozen=True)
class Deliver:
    proposal: Proposal


Action = Run | Propose | Deliver | Conclusion


def next_action(resolution: Resolution, recipes: Sequence[Recipe], history: History) -> Action:
    checks = [Trials(check, resolution.change, resolution.evidence) for check in resolution.plan.checks]
    for wanted in (required_run, next_experiment, _next_probe, next_proof_run):
        if run := next(filter(None, map(wanted, checks)), None):
            return run
    return (None if resolution.fix else _next_towards_a_fix(resolution, checks, recipes)) or conclude(
        resolution, checks, history
    )


def outlives_a_pass(earlier: Evidence) -> bool:
    """A pass never erases a failure on equal inputs, unless that failure was the environment's."""
    symptoms = [symptom for step in earlier.steps for symptom in step.diagnosis.symptoms]
    return earlier.outcome is Outcome.FAILED and not any(
        symptom.failure_class in ENVIRONMENT_CLASSES or symptom.rule == "module-not-found" or could_not_connect(symptom)
        for symptom in symptoms
    )


def _next_probe(trials: Trials) -> Run | None:
    blamed = (blame(case) for case in trials.cases if attribute(case).owner is Owner.CODE)
    return None if trials.check.optional else next((found for found in blamed if isinstance(found, Run)), None)


def _next_towards_a_fix(resolution: Resolution, checks: Sequence[Trials], recipes: Sequence[Recipe]) -> Action | None:
    required = [trials for trials in checks if not trials.check.optional]
    for proposal in resolution.proposals:
        if proposal.commit is not None:
            if run := next_verification(proposal.commit, required):
                return run
            if judge(proposal, checks).objection is None:
                return Deliver(proposal)
    tried = [proposal.orders for proposal in resolution.proposals]
    return next(
        (Propose(batch) for batch in batches(fixable(checks), checks, recipes)[:FIX_ATTEMPTS] if batch not in tried),
        None,
    )
