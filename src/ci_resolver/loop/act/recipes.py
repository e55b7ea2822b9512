"""Running recipes in a copy of the Change."""

from collections.abc import Callable
from dataclasses import replace

from ci_resolver.domain.fixes import Attempt, AttemptKind, AttemptOutcome, Proposal
from ci_resolver.loop.guard import aimed, vet_recipes
from ci_resolver.policy.fixes.attempting import ApplyRecipes
from ci_resolver.policy.work import Work
from ci_resolver.recipes.applying import propose
from ci_resolver.workspace.git import Git
from ci_resolver.workspace.workspaces import WorkspaceError, Workspaces


def apply_recipes(git: Git, workspaces: Callable[[], Workspaces], order: ApplyRecipes, work: Work) -> Proposal:
    try:
        made = propose(workspaces(), work.tip, order.orders, work.policy.recipes)
    except WorkspaceError as error:
        names = dict.fromkeys(each.recipe for each in order.orders)
        failed = (Attempt(AttemptKind.RECIPE, name, AttemptOutcome.FAILED, str(error)) for name in names)
        made = Proposal(order.orders, tuple(failed))
    versions = {recipe.id: f"{recipe.version} ({recipe.digest})" for recipe in work.policy.recipes}
    made = replace(made, attempts=tuple(replace(each, version=versions[each.name]) for each in made.attempts))
    return vet_recipes(git, aimed(made, order, work), work)
