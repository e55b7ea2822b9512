"""Deciding whether a job's scripts make a check that can run here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ci_resolver.discovery.programs import role_in_name
from ci_resolver.discovery.project import Project
from ci_resolver.discovery.reader import read_script
from ci_resolver.discovery.reading import JUDGES, KINDS, CannotRunHere, Reading, Role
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
    obstacle: str = ""  # what its commands need and would lack here, however they were started
    hidden_check: str = ""  # why a check that it makes is out of our sight


@dataclass(frozen=True)
class Assessment:
    check: Check | None = None
    reason: str = ""  # why all or part of it cannot run here
    covers: tuple[Reading, ...] = ()  # checkers that no documented command should repeat
    uses_runner: bool = False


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
    hidden = f"runs {refusal(runner)}" if runner else candidate.hidden_check
    needs = f"runs {refusal(container)}" if container else ""
    if not checkers:
        reason = hidden or (needs if purpose in KINDS else "")
        return Assessment(reason=reason and (candidate.obstacle or reason), uses_runner=bool(runner))
    if obstacle := candidate.obstacle or needs:
        return Assessment(reason=obstacle, covers=checkers)
    try:
        steps = _steps(candidate.scripts, readings)
    except CannotRunHere as error:
        return Assessment(reason=str(error), uses_runner=bool(runner))
    if not steps or (hidden and all(step.kind.is_prerequisite for step in steps)):
        return Assessment(reason=hidden, uses_runner=bool(runner))
    check = Check(
        candidate.name,
        steps,
        candidate.origin,
        optional=candidate.optional,
        env=candidate.env,
        timeout=candidate.timeout,
    )
    return Assessment(check, hidden, checkers, bool(runner))


def _read(candidate: Candidate, project: Project, purpose: Role | None) -> list[Reading]:
    readings = []
    for script in candidate.scripts:
        named = role_in_name(script.name)
        scope = Scope(project, script.directory, {**candidate.env, **script.env})
        scope.purpose = named if named in KINDS or named is Role.PREPARE else None if named else purpose
        reading = read_script(script.run, scope)
        if named in (Role.PUBLISH, Role.INSTALL) and reading.having([Role.PREPARE]) and not reading.having(KINDS):
            reading = Reading(script.run, named)
        readings.append(reading)
    return readings


def _steps(scripts: Sequence[Script], readings: Sequence[Reading]) -> tuple[Step, ...]:
    steps = []
    for script, reading in zip(scripts, readings, strict=True):
        kept = without_refused(reading)
        if not kept or not kept.having([*KINDS, Role.PREPARE, Role.FILES]):
            continue
        doubt = script.doubt and script.doubt.search(kept.text)
        obstacle = script.obstacle or (f"cannot evaluate `{doubt[0]}`" if doubt else "")
        if obstacle and kept.having(KINDS):
            raise CannotRunHere(obstacle)
        if not obstacle and (kept.having([*KINDS, Role.PREPARE]) or not reading.having([Role.INSTALL])):
            steps.append(replace(to_step(kept), directory=script.directory, env=script.env, pipefail=script.pipefail))
    while steps and steps[-1].kind is StepKind.PREPARE:
        steps.pop()
    return tuple(steps)
