"""Asking a runner for only some of its tests."""

from dataclasses import replace

from ci_resolver.domain.checks import Check, Step, StepKind
from ci_resolver.domain.evidence import Selection
from ci_resolver.runners import runner_for


def narrowed(check: Check, only: Selection) -> Check | None:
    """The check with those tests and what they need, its steps in their places. None if its runner cannot be asked."""
    position = only.step - (check.setup is not None)
    if position < 0:
        return None
    whole = check.steps[position]
    step = runner_for(only.tool).selecting(whole, only.tests, {**check.env, **whole.env})
    if step is None:
        return None
    before = (each if each.kind.is_prerequisite else Step(":", StepKind.PREPARE) for each in check.steps[:position])
    return replace(check, steps=(*before, step), reports=())
