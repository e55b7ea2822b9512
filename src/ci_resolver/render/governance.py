"""The policy in force, recipes and the adjudicator's choice, as JSON and for a terminal."""

from collections.abc import Sequence
from pathlib import Path

from ci_resolver.domain.agents import Opinion
from ci_resolver.domain.fixes import Choice
from ci_resolver.domain.policy import Policy
from ci_resolver.domain.recipes import Candidate, Recipe
from ci_resolver.policy.fixes.table import table_in_force
from ci_resolver.render.screen import Screen
from ci_resolver.render.shapes import governance as shapes


def policy_document(policy: Policy, source: str, opinions: Sequence[Opinion]) -> shapes.PolicyDocument:
    return {
        "schema": 1,
        "source": source,
        "rows": [
            {
                "class": row.failure_class,
                "owner": row.owner,
                "level": row.level,
                "actions": list(row.actions),
                "budget": row.budget,
            }
            for row in table_in_force(policy)
        ],
        "fix_attempts": policy.fix_attempts,
        "rounds": policy.rounds,
        "minutes": policy.minutes,
        "rerun": policy.rerun.enabled,
        "reviewer": "agent" if policy.agent_may_review else "person",
        "opinions": [
            {"name": it.name, "text": it.text, "roles": list(it.roles), "enabled": it.enabled, "own": it.is_the_teams}
            for it in opinions
        ],
    }


def print_policy(screen: Screen, document: shapes.PolicyDocument) -> None:
    screen.line((f"{'Class':20}{'Owner':13}{'Level':8}{'Budget':8}Actions, the default first", "bold"))
    for row in document["rows"]:
        cells = f"{row['class'] or 'any':20}{row['owner'] or 'any':13}{row['level']:8}{row['budget'] or '-':<8}"
        screen.line(cells + ", ".join(row["actions"]))
    screen.line(("The first row that matches a failure decides.", "dim"))
    screen.line()
    screen.field("Settings", document["source"])
    limits = "{fix_attempts} fix attempts a check, {rounds} rounds of QA and builder, {minutes:g} minutes a resolution"
    screen.field("Budgets", limits.format(**document))
    screen.field("Reruns", "on" if document["rerun"] else "off")
    screen.field("Reviewer", "a person" if document["reviewer"] == "person" else "a person or an agent")
    for number, opinion in enumerate(document["opinions"]):
        state = " (the team's own)" * opinion["own"] + " (off)" * (not opinion["enabled"])
        screen.field("" if number else "Opinions", (opinion["name"], "bold"), f"{state}: {opinion['text']}")


def recipes_document(recipes: Sequence[Recipe], candidates: Sequence[Candidate]) -> shapes.RecipesDocument:
    return {
        "schema": 1,
        "recipes": [_recipe(recipe) for recipe in recipes],
        "candidates": [
            {**_recipe(each.recipe), "verified": bool(each.verified_by), "approved": each.approved}
            for each in candidates
        ],
    }


def promotion_document(recipe: Recipe, path: Path) -> shapes.PromotionDocument:
    return {"schema": 1, "recipe": _recipe(recipe), "path": str(path)}


def print_recipes(screen: Screen, recipes: Sequence[Recipe], candidates: Sequence[Candidate]) -> None:
    for recipe in recipes:
        screen.line(
            (f"{recipe.id:16}", "bold"),
            f" {recipe.summary}",
            (f"  v{recipe.version} {recipe.digest}, {recipe.origin}", "dim"),
        )
    for each in candidates:
        recipe = each.recipe
        screen.line()
        screen.line(
            (f"Candidate {recipe.id}", "bold"), f": {recipe.summary}", (f"  {recipe.digest}, {recipe.origin}", "dim")
        )
        screen.field("When", recipe.trigger, indent=2)
        screen.field("Changes", recipe.scope, indent=2)
        screen.field("Runs", recipe.command, indent=2, wrap=False)
        screen.field(
            "In",
            recipe.directory + {True: ", with the network", False: ", offline", None: ""}[recipe.network],
            indent=2,
        )
        screen.field(
            "State", f"{'' if each.verified_by else 'not '}tested, {'' if each.approved else 'not '}approved", indent=2
        )


def print_choice(screen: Screen, choice: Choice) -> None:
    screen.line((choice.action.value, "bold"), " (the adjudicator was overridden)" * choice.override)
    screen.field("Why", choice.justification)
    screen.field("Legal", ", ".join(choice.legal))


def _recipe(recipe: Recipe) -> shapes.Recipe:
    return {
        "id": recipe.id,
        "version": recipe.version,
        "digest": recipe.digest,
        "summary": recipe.summary,
        "origin": recipe.origin,
        "trigger": recipe.trigger,
        "scope": recipe.scope,
        "command": recipe.command,
        "verification": recipe.verification,
    }
