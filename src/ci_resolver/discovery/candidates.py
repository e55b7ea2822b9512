"""Deciding whether a job's scripts make a check that can run here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ci_resolver.discovery.programs import role_in_name
from ci_resolver.discovery.project import Project
from ci_resolver.discovery.reader import read_script
from ci_resolver.discovery.reading import JUDGES, KINDS, CannotRunHere, Reading, Role, sequence
from ci_resolver.discovery.scope import Scope
from ci_resolver.discovery.steps import refusal, to_step, without_refused
from ci_resolver.domain.checks import DEFAULT_TIMEOUT, Check, Step, StepKind


@dataclass(frozen=True)
class Script:
    run: str
    name: str = ""
    directory: str = "."
    env: Mapping[str, str] = field(default_factory=dict)
    pipefail: bool = False
    obstacle: str = ""  # why it cannot run, which matters only if it checks something
    doubt: re.Pattern[str] | None = None  # finds what could not be evaluated, which may go with a dropped line


@dataclass(frozen=True)
class Candidate:
    """A job, with its expressions evaluated, or a documented command."""

    name: str
    origin: str
    scripts: tuple[Script, ...] = ()
    title: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    optional: bool = False
    timeout: float = DEFAULT_TIMEOUT
    deploys: bool = False
    shares_shell: bool = False  # a `cd` or `export` lasts into the scripts after it
    obstacle: str = ""  # what its commands need and would lack here, however they were started
    hidden_check: str = ""  # why a check that it makes is out of our sight


@dataclass(frozen=True)
class Assessment:
    check: Check | None = None
    reason: str = ""  # why all or part of it cannot run here
    covers: tuple[Reading, ...] = ()  # checkers that no documented command should repeat
    runner: str = ""  # the tool, such as tox, that hides its checks
    left_out: tuple[Reading, ...] = ()  # commands that we could not vouch for


def assess(candidate: Candidate, project: Project) -> Assessment:
    purpose = role_in_name(candidate.name) or role_in_name(candidate.title)
    readings = _read(candidate, project, None)
    if purpose in JUDGES and not any(reading.having([*JUDGES, Role.RUNNER]) for reading in readings):
        readings = _read(candidate, project, purpose)
    leaves = [leaf for reading in readings for leaf in reading.leaves()]
    roles = {leaf.role for leaf in leaves}
    if not roles & JUDGES and (candidate.deploys or purpose is Role.PUBLISH):
        return Assessment()
    if Role.PUBLISH in roles and not roles & {*JUDGES, Role.RUNNER} and purpose not in JUDGES:
        return Assessment()

    checkers = tuple(leaf for leaf in leaves if leaf.role in KINDS)
    container = next((leaf for leaf in leaves if leaf.role is Role.CONTAINER), None)
    runner = next((leaf for leaf in leaves if leaf.role is Role.RUNNER), None)
    runner_name = runner.tool if runner else ""
    hidden = f"runs {refusal(runner)}" if runner else candidate.hidden_check
    needs = f"runs {refusal(container)}" if container else ""
    if not checkers:
        reason = hidden or (needs if purpose in KINDS else "")
        return Assessment(reason=reason and (candidate.obstacle or reason), runner=runner_name)
    if obstacle := candidate.obstacle or needs:
        return Assessment(reason=obstacle, covers=checkers)
    try:
        steps = _steps(candidate, readings)
    except CannotRunHere as error:
        return Assessment(reason=str(error), runner=runner_name)
    if not steps or (hidden and all(step.kind.is_prerequisite for step in steps)):
        return Assessment(reason=hidden, runner=runner_name)
    check = Check(
        candidate.name,
        steps,
        candidate.origin,
        optional=candidate.optional,
        env=candidate.env,
        timeout=candidate.timeout,
    )
    left_out = tuple(leaf for leaf in leaves if leaf.role is Role.UNKNOWN)
    return Assessment(check, hidden, checkers, runner_name, left_out)


def _read(candidate: Candidate, project: Project, purpose: Role | None) -> list[Reading]:
    readings = []
    shared = Scope(project, variables=dict(candidate.env))
    for script in candidate.scripts:
        named = role_in_name(script.name)
        scope = shared if candidate.shares_shell else Scope(project, script.directory, {**candidate.env, **script.env})
        scope.purpose = named if named in KINDS or named is Role.PREPARE else None if named else purpose
        reading = read_script(script.run, scope)
        if named in (Role.PUBLISH, Role.INSTALL) and reading.having([Role.PREPARE]) and not reading.having(KINDS):
            reading = Reading(script.run, named)
        readings.append(reading)
    return readings


def _steps(candidate: Candidate, readings: Sequence[Reading]) -> tuple[Step, ...]:
    steps = []
    state: list[Reading] = []
    for script, reading in zip(candidate.scripts, readings, strict=True):
        own = without_refused(reading)
        if own is None:
            continue
        kept = sequence("\n".join(part.text for part in (*state, own)), [*state, *own.parts]) if state else own
        if candidate.shares_shell:
            changes = [part for part in own.parts if part.changes_shell and not part.having(KINDS)]
            state += [part for part in changes if not (script.doubt and script.doubt.search(part.text))]
        if not own.having([*KINDS, Role.PREPARE, Role.FILES]):
            continue
        doubt = script.doubt and script.doubt.search(kept.text)
        obstacle = script.obstacle or (f"cannot evaluate `{doubt[0]}`" if doubt else "")
        if doubt and "secrets." in doubt[0]:
            obstacle = "needs a secret"
        if obstacle and kept.having(KINDS):
            raise CannotRunHere(obstacle)
        if not obstacle and (kept.having([*KINDS, Role.PREPARE]) or not reading.having([Role.INSTALL])):
            steps.append(replace(to_step(kept), directory=script.directory, env=script.env, pipefail=script.pipefail))
    while steps and steps[-1].kind is StepKind.PREPARE:
        steps.pop()
    return tuple(steps)
