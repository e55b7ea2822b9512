"""Running recipes on a copy of the head, and holding them to their scope."""

import posixpath
import shlex
from collections.abc import Sequence

from ci_resolver.domain.fixes import Attempt, AttemptKind, AttemptOutcome, Proposal
from ci_resolver.domain.recipes import Recipe, RecipeOrder
from ci_resolver.redaction import printable, redact
from ci_resolver.workspace.process import Finished
from ci_resolver.workspace.workshop import Workshop, Workspace

_TIMEOUT = 120.0
_NOT_FOUND = 127


def propose(workshop: Workshop, head: str, orders: Sequence[RecipeOrder], recipes: Sequence[Recipe]) -> Proposal:
    git, by_id = workshop.checkout.git, {recipe.id: recipe for recipe in recipes}
    tree = git.tree_id(head)
    attempts: dict[str, Attempt] = {}
    with workshop.workspace(head, network=False) as workspace:
        for order in orders:
            done = _run(workspace, by_id[order.recipe], order)
            before, tree = tree, workshop.edited_tree(workspace, head)
            changed = git.changed_paths(before, tree)
            if strays := [path for path in changed if path not in order.paths]:
                stray = _attempt(order, AttemptOutcome.REJECTED, f"it changed {strays[0]}, which is outside its scope")
                return Proposal(tuple(orders), (*(attempts | {order.recipe: stray}).values(),))
            if changed:
                attempts[order.recipe] = _attempt(order, AttemptOutcome.PROPOSED, "")
            elif done.exit_code != 0:
                attempts.setdefault(order.recipe, _attempt(order, AttemptOutcome.FAILED, _last_words(done)))
            elif not any(earlier in attempts for earlier in by_id[order.recipe].follows):
                attempts.setdefault(order.recipe, _attempt(order, AttemptOutcome.FAILED, "it found nothing to fix"))
    paths = tuple(git.changed_paths(head, tree))
    commit = git.scratch_commit(tree, head, "A proposed fix") if paths else None
    return Proposal(tuple(orders), tuple(attempts.values()), commit, paths)


def _run(workspace: Workspace, recipe: Recipe, order: RecipeOrder) -> Finished:
    arguments = [word.format(codes=",".join(order.codes)) for word in recipe.arguments]
    # "./" keeps a file's name from being read as an option.
    files = [f"./{posixpath.relpath(f'/{path}', f'/{order.directory}')}" for path in order.paths]
    env = {"PATH": f"{workspace.root / order.directory}/node_modules/.bin:{workspace.env['PATH']}"}
    for command in recipe.commands:
        words = [*command, *arguments, *_options(recipe, order.check_command), *files]
        done = workspace.run(words, timeout=_TIMEOUT, directory=order.directory, env=env)
        if done.exit_code != _NOT_FOUND:
            break
    return done


def _options(recipe: Recipe, check_command: str) -> list[str]:
    """The fix has to follow the same style as the check."""
    try:
        words = shlex.split(check_command)
    except ValueError:
        return []
    taken = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in recipe.options or ("=" in word and f"{word.partition('=')[0]}=" in recipe.options):
            taken.append(word)
        elif f"{word}=" in recipe.options:
            taken += [word, following]
    return taken


def _attempt(order: RecipeOrder, outcome: AttemptOutcome, detail: str) -> Attempt:
    return Attempt(AttemptKind.RECIPE, order.recipe, outcome, detail)


def _last_words(done: Finished) -> str:
    if done.exit_code is None:
        return f"it did not end within {_TIMEOUT:g} s"
    lines = printable(redact(done.output.decode(errors="replace"))).strip().split("\n")
    return lines[-1][:200] or f"it exited with {done.exit_code}"
