"""Which recipes some failures trigger, and on which files."""

from collections.abc import Sequence

from ci_resolver.domain.recipes import Recipe, RecipeOrder
from ci_resolver.policy.cases import Case, Trials

Batch = tuple[RecipeOrder, ...]


def batches(cases: Sequence[Case], checks: Sequence[Trials], recipes: Sequence[Recipe]) -> list[Batch]:
    """All the recipes that apply at once, then each alone."""
    orders = [order for recipe in recipes for order in _orders(recipe, cases)]
    alone = [[order] for order in orders] if len(orders) > 1 else []
    return [_with_followers(batch, checks, recipes) for batch in (orders, *alone) if batch]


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
