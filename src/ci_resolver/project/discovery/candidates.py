"""Deciding whether a job's scripts make a check that can run here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ci_resolver.domain.checks import DEFAULT_TIMEOUT, Check, Step, StepKind
from ci_resolver.project.discovery.command_tree import HIDES_CHECKS, JUDGES, KINDS, CannotRunHere, CommandTree, sequence
from ci_resolver.project.discovery.reader import read_script
from ci_resolver.project.discovery.scope import Scope
from ci_resolver.project.discovery.steps import refusal, to_step, without_refused
from ci_resolver.project.manifests import Project
from ci_resolver.project.programs import Role, role_in_name

SECRET = re.compile(r"\bsecrets\.(\w+)")
NEEDS_SECRET = "needs the secret"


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
    markers: Mapping[str, str] = field(default_factory=dict)  # variables by which its CI system is known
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
    covers: tuple[CommandTree, ...] = ()  # checkers that no documented command should repeat
    runner: str = ""  # the tool, such as tox, that hides its checks
    left_out: tuple[CommandTree, ...] = ()  # commands that we could not vouch for


def assess(candidate: Candidate, project: Project) -> Assessment:
    purpose = role_in_name(candidate.name) or role_in_name(candidate.title)
    readings = _read(candidate, project, None)
    if purpose in JUDGES and not sequence("", readings).having([*JUDGES, *HIDES_CHECKS]):
        readings = _read(candidate, project, purpose)
    hidden = candidate.hidden_check
    if idle := _idle_diffs(sequence("", readings)):
        hidden = "compares files after a command that is not run here"
        readings = [r.with_roles(lambda leaf: Role.REWRITE if leaf in idle else leaf.role) for r in readings]
    job = sequence("", readings)
    if _only_delivers(candidate, job, purpose):
        return Assessment()

    runner = next(iter(job.having(HIDES_CHECKS)), None)
    unchecked = Assessment(reason=f"runs {refusal(runner)}" if runner else hidden, runner=runner.tool if runner else "")
    checkers = tuple(job.having(KINDS))
    obstacle = candidate.obstacle or _obstacle(job)
    if not checkers:
        is_check = unchecked.reason or (purpose in KINDS and job.having([Role.CONTAINER]))
        return replace(unchecked, reason=obstacle or unchecked.reason) if is_check else Assessment()
    if obstacle:
        return Assessment(
            reason=obstacle, covers=checkers if candidate.obstacle or job.having([Role.CONTAINER]) else ()
        )
    try:
        steps = _steps(candidate, readings)
    except CannotRunHere as error:
        return replace(unchecked, reason=str(error), covers=checkers if str(error).startswith(NEEDS_SECRET) else ())
    if not steps or (unchecked.reason and all(step.kind.is_prerequisite for step in steps)):
        return unchecked
    name = re.sub(r"[^\w.:-]+", "-", candidate.name)
    check = Check(
        name, steps, candidate.origin, optional=candidate.optional, env=candidate.env, timeout=candidate.timeout
    )
    return replace(unchecked, check=check, covers=checkers, left_out=tuple(job.having([Role.UNKNOWN])))


def _only_delivers(candidate: Candidate, job: CommandTree, purpose: Role | None) -> bool:
    if candidate.deploys or purpose is Role.PUBLISH:
        return not job.having([Role.TEST, Role.LINT])
    return (
        bool(job.having([Role.PUBLISH]))
        and purpose not in JUDGES
        and not job.having([Role.TEST, Role.LINT, *HIDES_CHECKS])
    )


def _idle_diffs(job: CommandTree) -> list[CommandTree]:
    """`git diff --exit-code` with nothing before it to change a file: it would pass without checking."""
    idle = []
    has_work = False
    try:
        kept = sequence("", filter(None, map(without_refused, job.parts)))  # a loop is dropped whole, for one command
    except CannotRunHere:
        kept = job
    working = kept.having([Role.PREPARE, Role.BUILD, Role.TEST])
    for leaf in job.leaves():
        has_work = leaf in working or (has_work and leaf.role is not Role.REWRITE)
        if leaf.tool in ("git diff --exit-code", "git diff --quiet") and not has_work:
            idle.append(leaf)
    return idle


def _obstacle(job: CommandTree) -> str:
    """What a command that we drop would have provided for the checks after it."""
    leaves = list(job.leaves())
    last_check = max((index for index, leaf in enumerate(leaves) if leaf.role in KINDS), default=len(leaves))
    for leaf in leaves[:last_check]:
        if leaf.role is Role.CONTAINER:
            return f"runs {refusal(leaf)}"
        if leaf.tool == "git clone":
            return "clones another repository"
        if leaf.role is Role.INSTALL and re.match(r"(?:tests?|examples?|fixtures)/", leaf.directory):
            return f"installs dependencies of its own in {leaf.directory}"
    return ""


def _read(candidate: Candidate, project: Project, purpose: Role | None) -> list[CommandTree]:
    readings = []
    shared = Scope(project, variables=dict(candidate.env))
    for script in candidate.scripts:
        named = role_in_name(script.name)
        scope = shared if candidate.shares_shell else Scope(project, script.directory, {**candidate.env, **script.env})
        scope.purpose = named if named in KINDS or named is Role.PREPARE else None if named else purpose
        tree = read_script(script.run, scope)
        if named in (Role.PUBLISH, Role.INSTALL) and tree.having([Role.PREPARE]) and not tree.having(KINDS):
            tree = CommandTree(script.run, named)
        readings.append(tree)
    return readings


def _steps(candidate: Candidate, readings: Sequence[CommandTree]) -> tuple[Step, ...]:
    steps = []
    state: list[CommandTree] = []
    for script, tree in zip(candidate.scripts, readings, strict=True):
        own = without_refused(tree)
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
        if doubt and (secret := SECRET.search(doubt[0])):
            obstacle = f"{NEEDS_SECRET} {secret[1]}"
        if obstacle and kept.having(KINDS):
            raise CannotRunHere(obstacle)
        # Scripts that ask where they run should take the branch that they take in CI.
        asked = {
            name: value for name, value in candidate.markers.items() if any(name in leaf.text for leaf in kept.leaves())
        }
        if not obstacle and (kept.having([*KINDS, Role.PREPARE]) or not tree.having([Role.INSTALL])):
            steps.append(
                replace(
                    to_step(kept), directory=script.directory, env={**asked, **script.env}, pipefail=script.pipefail
                )
            )
    while steps and steps[-1].kind is StepKind.PREPARE:
        steps.pop()
    return tuple(steps)
