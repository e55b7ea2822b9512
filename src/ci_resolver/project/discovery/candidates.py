"""Deciding whether a job's scripts make a check that can run here."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ci_resolver.domain.checks import DEFAULT_TIMEOUT, Check, Step, StepKind
from ci_resolver.project.discovery.command_tree import (
    HIDES_CHECKS,
    JUDGES,
    KINDS,
    REFUSALS,
    CannotRunHere,
    CommandTree,
    sequence,
)
from ci_resolver.project.discovery.reader import read_script
from ci_resolver.project.discovery.scope import Scope
from ci_resolver.project.discovery.steps import FOLLOW_UPS, brief, refusal, to_step, without_refused
from ci_resolver.project.discovery.suites import Suite, suite_of
from ci_resolver.project.discovery.supply import differs
from ci_resolver.project.manifests import Project
from ci_resolver.project.programs import Role, role_in_name

SECRET = re.compile(r"\bsecrets\.(\w+)")
NEEDS_SECRET = "needs the secret"
_OTHER_VERSION = re.compile(r"^(?:npm|pnpm|yarn) (?:add|i|install)\b(?!.* (?:-g|--global)\b).* \S+@[\w^~$]")
_MOST_NAMED = 3
_RUNNERS = ("tox", "nox", "hatch", "pre-commit", "prek")
_SHOWS_ONLY = re.compile(
    r"\w*(?:COLOU?R\w*|_TOKEN|VERBOSE|BACKTRACE|_FORMAT)|TOX_?ENV|TERM|COLUMNS|NOX\w+|PYTHON(?:UTF8|UNBUFFERED)"
)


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
    remedy: str = ""  # for that obstacle
    hidden_check: str = ""  # why a check that it makes is out of our sight
    versions: Mapping[str, str] = field(default_factory=dict)  # of the languages that it sets up
    is_further_leg: bool = False  # worth a check only for what the job's first leg does not do
    is_filtered_out: bool = False  # by its paths, CI would not start it for this Change
    is_awaited: bool = True  # false where a job sums up the required ones, and this is not among them


@dataclass(frozen=True)
class Assessment:
    check: Check | None = None
    suites: tuple[tuple[Suite, ...], ...] = ()  # for each of the check's steps
    reason: str = ""  # why all or part of it cannot run here
    remedy: str = ""
    lost_tests: tuple[Suite, ...] = ()  # what that keeps from running
    hides_tests: bool = False  # it runs tests, and we cannot see which
    covers: tuple[CommandTree, ...] = ()  # checkers that no documented command should repeat
    swaps_versions: bool = False  # CI installs other versions of some packages for it, which we do not
    runner: str = ""  # the tool, such as tox, that hides its checks
    notes: tuple[str, ...] = ()


def assess(candidate: Candidate, project: Project) -> Assessment:
    purpose = role_in_name(candidate.name) or role_in_name(candidate.title)
    readings, scope = _read(candidate, project, None)
    if purpose in JUDGES and not sequence("", readings).having([*JUDGES, *HIDES_CHECKS, Role.ABSENT]):
        readings, scope = _read(candidate, project, purpose)
    hidden = candidate.hidden_check
    if idle := _idle_diffs(sequence("", readings)):
        hidden = "compares files after a command that is not run here"
        readings = [r.with_roles(lambda leaf: Role.REWRITE if leaf in idle else leaf.role) for r in readings]
    job = sequence("", readings)
    if _only_delivers(candidate, job, purpose):
        return Assessment()

    absent = [leaf for leaf in job.having([Role.ABSENT]) if leaf.stands_for or leaf.tool in _RUNNERS]
    unread = [*job.having(HIDES_CHECKS), *(leaf for leaf in absent if not leaf.stands_for)]
    unchecked = Assessment(
        reason="; ".join(filter(None, [_refusals([*job.having(HIDES_CHECKS)[:1], *absent]), hidden])),
        remedy=" ".join([*dict.fromkeys(leaf.lack.remedy for leaf in absent if leaf.lack)][:_MOST_NAMED]).strip(),
        lost_tests=_tests_in(sequence("", [each for leaf in absent for each in leaf.stands_for])),
        hides_tests=purpose is Role.TEST and bool(unread or (hidden and not job.having(KINDS))),
        runner=unread[0].tool if unread else "",
    )
    checkers = tuple(job.having(KINDS))
    obstacle = candidate.obstacle or _obstacle(job)
    if not checkers:
        is_check = unchecked.reason or (purpose in KINDS and job.having([Role.CONTAINER]))
        hides_tests = unchecked.hides_tests or (purpose is Role.TEST and not absent)
        return (
            replace(unchecked, reason=obstacle or unchecked.reason, hides_tests=hides_tests)
            if is_check
            else Assessment()
        )
    if obstacle:
        covers = checkers if candidate.obstacle or job.having([Role.CONTAINER]) else ()
        return Assessment(reason=obstacle, remedy=candidate.remedy, lost_tests=_tests_in(job), covers=covers)
    made = _Steps(candidate)
    for script, tree in zip(candidate.scripts, readings, strict=True):
        made.add(script, tree)
    steps = made.finished()
    if made.lost:
        reasons = dict.fromkeys(filter(None, [*(reason for reason, _ in made.lost), unchecked.reason]))
        lost = sequence("", [tree for _, tree in made.lost])
        unchecked = replace(unchecked, reason="; ".join(reasons), lost_tests=(*unchecked.lost_tests, *_tests_in(lost)))
    needing_secrets = tuple(
        leaf for reason, tree in made.lost if reason.startswith(NEEDS_SECRET) for leaf in tree.having(KINDS)
    )
    if not steps or (unchecked.reason and all(step.kind.is_prerequisite for step in steps)):
        return replace(unchecked, covers=needing_secrets)
    for language, version in candidate.versions.items():
        differs(language, version, scope)
    left_out = [*job.having([Role.UNKNOWN]), *(leaf for leaf in job.having([Role.ABSENT]) if leaf not in absent)]
    notes = [*(f"left out {refusal(leaf)}" for leaf in left_out), *made.notes]
    name = re.sub(r"[^\w.:-]+", "-", candidate.name)
    return replace(
        unchecked,
        check=Check(
            name, steps, candidate.origin, optional=candidate.optional, env=candidate.env, timeout=candidate.timeout
        ),
        suites=tuple(made.suites[: len(steps)]),
        swaps_versions=any(_OTHER_VERSION.search(leaf.text) for leaf in job.having([Role.INSTALL])),
        covers=(*made.checkers, *needing_secrets),
        notes=(*scope.notes, *(f"{candidate.name}: {note}." for note in notes)),
    )


def _refusals(leaves: Sequence[CommandTree]) -> str:
    """Those with one cause are named together."""
    by_cause: dict[object, list[CommandTree]] = {}
    for leaf in leaves:
        by_cause.setdefault(leaf.lack or leaf.role, []).append(leaf)
    alike = ([*(f"`{brief(leaf.text)}`, " for leaf in each[:-1]), refusal(each[-1])] for each in by_cause.values())
    return "; ".join(f"runs {''.join(words)}" for words in alike)


def _tests_in(tree: CommandTree) -> tuple[Suite, ...]:
    return tuple(suite_of(leaf, ".") for leaf in tree.having([Role.TEST]) if leaf.tool not in FOLLOW_UPS)


def _only_delivers(candidate: Candidate, job: CommandTree, purpose: Role | None) -> bool:
    job = sequence("", [job, *(each for leaf in job.having([Role.ABSENT]) for each in leaf.stands_for)])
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


def _read(candidate: Candidate, project: Project, purpose: Role | None) -> tuple[list[CommandTree], Scope]:
    readings = []
    shared = Scope(project, variables={"RUSTUP_TOOLCHAIN": candidate.versions.get("rust", ""), **candidate.env})
    for script in candidate.scripts:
        named = role_in_name(script.name)
        own = replace(
            shared, directory=script.directory, variables={**shared.variables, **script.env}, functions={}, opened=[]
        )
        scope = shared if candidate.shares_shell else own
        scope.purpose = named if named in KINDS or named is Role.PREPARE else None if named else purpose
        tree = read_script(script.run, scope)
        if named in (Role.PUBLISH, Role.INSTALL) and tree.having([Role.PREPARE]) and not tree.having(KINDS):
            tree = CommandTree(script.run, named)
        readings.append(tree)
    return readings, shared


class _Steps:
    """A job's scripts as steps. One that cannot run here costs only itself."""

    def __init__(self, candidate: Candidate) -> None:
        self._candidate = candidate
        self._steps: list[Step] = []
        self._state: list[CommandTree] = []
        self._edits: list[str] = []  # of files, which the checks after them see
        self.suites: list[tuple[Suite, ...]] = []
        self.checkers: list[CommandTree] = []
        self.lost: list[tuple[str, CommandTree]] = []
        self.notes: list[str] = []

    def add(self, script: Script, tree: CommandTree) -> None:
        try:
            own = without_refused(tree)
            if len(tree.having([Role.BUILD])) > len(own.having([Role.BUILD]) if own else ()):
                self.notes.append(
                    f"left out the build `{brief(tree.text)}`, as it runs {refusal(tree.having(REFUSALS)[0])}"
                )
            if own:
                self._keep(script, own, installs=bool(tree.having([Role.INSTALL])))
        except CannotRunHere as error:
            self.lost.append((str(error), tree))

    def finished(self) -> tuple[Step, ...]:
        while self._steps and self._steps[-1].kind is StepKind.PREPARE:
            self._steps.pop()
        return tuple(self._steps)

    def _keep(self, script: Script, own: CommandTree, *, installs: bool) -> None:
        state = self._state
        kept = sequence("\n".join(part.text for part in (*state, own)), [*state, *own.parts]) if state else own
        if self._candidate.shares_shell:
            changes = [part for part in own.parts if part.changes_shell and not part.having(KINDS)]
            state += [part for part in changes if not (script.doubt and script.doubt.search(part.text))]
        if not own.having([*KINDS, Role.PREPARE, Role.FILES]):
            return
        doubt = script.doubt and script.doubt.search(kept.text)
        obstacle = script.obstacle or (f"cannot evaluate `{doubt[0]}`" if doubt else "")
        if doubt and (secret := SECRET.search(doubt[0])):
            obstacle = f"{NEEDS_SECRET} {secret[1]}"
        if obstacle and kept.having(KINDS):
            raise CannotRunHere(obstacle)
        if obstacle or (installs and not kept.having([*KINDS, Role.PREPARE])):
            return
        for part in kept.steps():
            # Scripts that ask where they run should take the branch that they take in CI.
            markers = self._candidate.markers.items()
            asked = {name: value for name, value in markers if any(name in leaf.text for leaf in part.leaves())}
            step = replace(
                to_step(part), directory=script.directory, env={**asked, **script.env}, pipefail=script.pipefail
            )
            self._steps.append(step)
            self._edits += [
                leaf.text
                for leaf in part.having([Role.FILES, Role.STATE])
                if leaf.tool in ("sed", "cp", "mv", "export", "")
            ]
            given = sorted({**self._candidate.env, **step.env}.items())
            variables = [f"{name}={value}" for name, value in given if not _SHOWS_ONLY.fullmatch(name)]
            self.suites.append(
                tuple(suite_of(leaf, step.directory, (*variables, *self._edits)) for leaf in part.having(KINDS))
            )
            self.checkers += part.having(KINDS)
