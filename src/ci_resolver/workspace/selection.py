"""Asking a runner for only some of its tests."""

import re
import shlex
from dataclasses import replace

from ci_resolver.domain.checks import Check, Step, StepKind
from ci_resolver.domain.evidence import Selection
from ci_resolver.workspace.listing import with_arguments

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")


def narrowed(check: Check, only: Selection) -> Check | None:
    """The check with those tests and what they need, its steps in their places. None if its runner cannot be asked."""
    position = only.step - (check.setup is not None)
    step = _selecting(check.steps[position], check, only) if position >= 0 else None
    if step is None:
        return None
    before = (each if each.kind.is_prerequisite else Step(":", StepKind.PREPARE) for each in check.steps[:position])
    return replace(check, steps=(*before, step), reports=())


def _selecting(step: Step, check: Check, only: Selection) -> Step | None:
    variables = {**check.env, **step.env}
    leaves = (re.split(r"::| > ", test.partition("[")[0])[-1].partition("/")[0] for test in only.tests)
    names = sorted({leaf.rpartition(".")[2] for leaf in leaves})
    if only.tool in ("jest", "vitest", "mocha"):
        files = sorted({re.split(r"::| > ", test)[0] for test in only.tests})
        script = with_arguments(step.run, step, shlex.join(f"./{name}" for name in files))
        return replace(step, run=script) if script and all("." in name for name in files) else None
    if not all(map(_IDENTIFIER.fullmatch, names)):
        return None
    if only.tool == "pytest":
        options = f"{variables.get('PYTEST_ADDOPTS', '')} -k '{' or '.join(names)}'"
        return replace(step, env={**step.env, "PYTEST_ADDOPTS": options})
    if only.tool.startswith("go"):
        return replace(step, run=f'export GOFLAGS="$GOFLAGS -run=^({"|".join(names)})\\$"\n{step.run}')
    return None
