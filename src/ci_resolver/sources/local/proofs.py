"""What the proofs need to know of a Change from its repository: its verification, and its edits since a failure."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ci_resolver.domain.approvals import RedRun
from ci_resolver.domain.change import Change
from ci_resolver.domain.checks import Check, Plan
from ci_resolver.policy.evidence.scope import scripts_of, words_of
from ci_resolver.project.configuration import runner_of
from ci_resolver.workspace.crossing import with_verification
from ci_resolver.workspace.edits_since import edits_between
from ci_resolver.workspace.git import Git


def for_cross_check(git: Git, change: Change, plan: Plan) -> tuple[Change, tuple[Check, ...]]:
    """The Change with its verification told apart, and the base's checks if it has any."""
    scripts = {path for check in plan.checks for path in scripts_of(check)}
    change = with_verification(git, change, scripts, {word for check in plan.checks for word in words_of(check)})
    checks = [check for check in plan.checks if not check.optional and not check.added and change.edits_verification]
    if any(runner_of(path) or path in scripts for path in (*change.verification, *change.partly_verification)):
        # Their reworded commands were taken from the head's scripts, and would bypass the base's.
        checks = [replace(check, steps=tuple(replace(step, thorough=()) for step in check.steps)) for check in checks]
    return change, tuple(checks)


def with_edits(git: Git, change: Change, red_runs: Iterable[RedRun]) -> Iterator[RedRun]:
    """Git may have collected an earlier head. Then nothing is known of it but its failures' names."""
    for red in red_runs:
        then = red.evidence.commit
        if then != change.head and git.commit_id(then):
            left_at = git.maybe("merge-base", then, change.base) or change.base
            own = {*change.paths, *git.changed_paths(left_at, then)}
            yield replace(red, edits=(*red.edits, *edits_between(git, then, change.head, own, red.symptoms)))
