"""Deciding whether a job's scripts make a check that can run here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ci_resolver.domain.checks import Check
from ci_resolver.project.discovery.candidates import NEEDS_SECRET, Candidate
from ci_resolver.project.discovery.command_tree import (
    HIDES_CHECKS,
    JUDGES,
    KINDS,
    CannotRunHere,
    CommandTree,
    sequence,
)
from ci_resolver.project.discovery.job_steps import JobSteps
from ci_resolver.project.discovery.reader import read_script
from ci_resolver.project.discovery.scope import Scope
from ci_resolver.project.discovery.steps import FOLLOW_UPS, brief, refusal, without_refused
from ci_resolver.project.discovery.suites import Suite, suite_of
from ci_resolver.project.discovery.supply import differs
from ci_resolver.project.manifests import Project
from ci_resolver.project.programs import Role, role_in_name

_OTHER_VERSION = re.compile(r"^(?:npm|pnpm|yarn) (?:add|i|install)\b(?!.* (?:-g|--global)\b).* \S+@[\w^~$]")
_MOST_NAMED = 3
_RUNNERS = ("tox", "nox", "hatch", "pre-commit", "prek")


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
    made = JobSteps(candidate)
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
