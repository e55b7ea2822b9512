"""Which recipes to try, and whether what they made is verified."""

from collections.abc import Sequence
from dataclasses import dataclass

from ci_resolver.domain.evidence import Purpose, Run, Side
from ci_resolver.domain.fixes import Proposal, Recipe, RecipeOrder
from ci_resolver.policy.attribution import attribute
from ci_resolver.policy.cases import Case, Trials
from ci_resolver.policy.readings import Reading, Seen
from ci_resolver.policy.table import FIX_ATTEMPTS, Remedy, row_for

Batch = tuple[RecipeOrder, ...]


@dataclass(frozen=True)
class Judgement:
    fixed: tuple[Case, ...] = ()
    objection: str | None = None


def batches(checks: Sequence[Trials], recipes: Sequence[Recipe]) -> list[Batch]:
    """All the recipes that apply at once, then each alone. Every batch starts from the head."""
    cases = [case for case in _blocking_cases(checks) if _may_be_fixed(case)]
    orders = [order for recipe in recipes for order in _orders(recipe, cases)]
    alone = [[order] for order in orders] if len(orders) > 1 else []
    return [_with_followers(batch, checks, recipes) for batch in (orders, *alone) if batch][:FIX_ATTEMPTS]


def next_verification(commit: str, checks: Sequence[Trials]) -> Run | None:
    for trials in checks:
        name, runs = trials.check.name, trials.on(Side.FIX, commit=commit)
        if not runs:
            return Run(name, Side.FIX, commit, Purpose.REQUIRED, reason="on the fix, to verify it")
        if trials.could_go_on(runs[0]) and not trials.on(Side.FIX, thorough=True, commit=commit):
            return Run(name, Side.FIX, commit, thorough=True, reason="on the fix, past its first failure")
    return None


def judge(proposal: Proposal, checks: Sequence[Trials]) -> Judgement:
    """Verified means that something it was for is gone, and nothing is worse."""
    fixed: list[Case] = []
    for trials in checks:
        if trials.check.optional:
            continue
        runs = _runs_on(proposal, trials)
        if not runs or runs[0].is_missing:
            return Judgement(objection=f"{trials.check.name} could not be run on it")
        known = {case.key for case in trials.cases}
        for run in runs:
            if new := next((found[0] for key, found in run.symptoms.items() if key not in known), None):
                return Judgement(objection=f"{trials.check.name} then failed with: {new.error.text.strip()}")
        fixed += [
            case
            for case in trials.cases
            if _may_be_fixed(case)
            and any(run.see(case.key) is Seen.PASSED for run in runs)
            and not any(case.key in run.symptoms for run in runs)
        ]
    return Judgement(tuple(fixed), None if fixed else "the failure remained")


def _runs_on(proposal: Proposal, trials: Trials) -> list[Reading]:
    if proposal.commit is None:
        return []
    return [run for way in (False, True) for run in trials.on(Side.FIX, thorough=way, commit=proposal.commit)]


def _blocking_cases(checks: Sequence[Trials]) -> list[Case]:
    return [case for trials in checks if not trials.check.optional for case in trials.cases]


def _may_be_fixed(case: Case) -> bool:
    attribution = attribute(case)
    return Remedy.RECIPE in row_for(attribution.owner, attribution.failure_class).remedies


def _orders(recipe: Recipe, cases: Sequence[Case]) -> list[RecipeOrder]:
    by_directory: dict[str, list[Case]] = {}
    for case in cases:
        place = case.symptom.location
        if case.symptom.rule in recipe.rules and place and place.path in case.trials.change.paths:
            by_directory.setdefault(case.step.directory, []).append(case)
    return [
        RecipeOrder(
            recipe.id,
            paths=tuple(sorted({case.symptom.location.path for case in group if case.symptom.location})),
            codes=tuple(sorted({case.symptom.code for case in group if case.symptom.code})),
            directory=directory,
            check_command=next((text for text in group[0].step.commands if recipe.checked_by in text), ""),
        )
        for directory, group in by_directory.items()
    ]


def _with_followers(orders: list[RecipeOrder], checks: Sequence[Trials], recipes: Sequence[Recipe]) -> Batch:
    commands = [text for trials in checks for step in trials.check.steps for text in step.commands]
    followers = [
        RecipeOrder(recipe.id, order.paths, directory=order.directory, check_command=command)
        for recipe in recipes
        if (command := next((text for text in commands if recipe.checked_by in text), None))
        for order in orders
        if order.recipe in recipe.follows
    ]
    return (*orders, *followers)
