"""Merging CI's jobs with the documented commands into one plan."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace

from ci_resolver.domain.checks import Check, Plan, UncheckedJob
from ci_resolver.domain.files import Files
from ci_resolver.domain.proofs import CROSS_CHECK_JOB
from ci_resolver.project.ci import Dialect, Unreadable, read_pipelines
from ci_resolver.project.discovery import documented, github_jobs, gitlab_jobs, python_project
from ci_resolver.project.discovery.candidates import Assessment, Candidate, Script, assess
from ci_resolver.project.discovery.command_tree import JUDGES, CommandTree
from ci_resolver.project.discovery.documented import Documented
from ci_resolver.project.discovery.steps import refusal
from ci_resolver.project.manifests import Project
from ci_resolver.project.programs import Role

_NESTED_MANIFEST = re.compile(
    r"(?!docs?/|examples?/|tests?/|vendor/|\.)([^/]+(?:/[^/]+)?)/(go\.mod|Cargo\.toml|package\.json|pyproject\.toml)"
)
_LANGUAGES = {
    "python": re.compile(r"pytest|py\.test|unittest|nose|trial|ruff|flake8|pylint|black|mypy|pyright|.*\.py$"),
    "go": re.compile(r"go\b|gotestsum|ginkgo"),
    "rust": re.compile(r"cargo\b"),
}


def discover(files: Files, installed: Callable[[str], bool] = lambda _: True) -> Plan:
    """`installed` says whether a launcher such as uv or pnpm can be used here."""
    project = Project(files, installed)
    draft = _Draft(project)
    for pipeline in read_pipelines(files):
        if isinstance(pipeline, Unreadable):
            draft.unchecked.append(UncheckedJob(posixpath.basename(pipeline.path), pipeline.path, pipeline.reason))
            continue
        pipeline = replace(pipeline, jobs=tuple(job for job in pipeline.jobs if job.id != CROSS_CHECK_JOB))
        is_github = pipeline.dialect is Dialect.GITHUB
        for job in github_jobs.candidates(pipeline) if is_github else gitlab_jobs.candidates(pipeline, project):
            draft.add_job(job)
        draft.notes += [f"{pipeline.path} includes {name}, which was not read." for name in pipeline.remote_includes]
    commands = [
        *documented.tasks(project),
        *python_project.tests(project),
        *python_project.tox_environments(project),
        *python_project.linters(project, only_hooks=bool(draft.runners)),
        *documented.toolchain_defaults(project),
    ]
    # A script that repeats part of CI comes last, when narrower ones may have covered the rest.
    for command in sorted(commands, key=draft.overlaps):
        draft.add_documented(command)
    if not draft.has_jobs:  # else CI has said what is enforced
        draft.unchecked += _projects_below(project, draft.checks)
    return Plan(tuple(draft.checks), tuple(draft.unchecked), tuple(dict.fromkeys(draft.notes)))


def _projects_below(project: Project, checks: list[Check]) -> list[UncheckedJob]:
    """Those of a kind that the root is not, and that no check names."""
    scripts = " ".join(text for check in checks for step in check.steps for text in (step.run, *step.thorough))
    return [
        UncheckedJob(match[1], path, "a project of its own; name its check in ci-resolver.toml")
        for path in sorted(project.paths)
        if (match := _NESTED_MANIFEST.fullmatch(path)) and match[2] not in project.paths and match[1] not in scripts
    ]


def _candidate(command: Documented) -> Candidate:
    return Candidate(command.name, command.origin, tuple(Script(run) for run in command.commands))


class _Draft:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.checks: list[Check] = []
        self.unchecked: list[UncheckedJob] = []
        self.covered: list[CommandTree] = []
        self.blocked: list[CommandTree] = []  # checkers that CI runs with something that is missing here
        self.runners: set[str] = set()
        self.notes: list[str] = []
        self.has_jobs = False

    def add_job(self, candidate: Candidate) -> None:
        assessment = assess(candidate, self.project)
        if "pre-commit" in candidate.hidden_check:
            self.runners.add("pre-commit")
        self.has_jobs |= bool(assessment.check or assessment.reason)
        if assessment.runner and not candidate.obstacle:
            self.runners.add(assessment.runner)
        self._add(candidate, assessment)

    def overlaps(self, command: Documented) -> bool:
        return any(self._covers(leaf, command) for leaf in assess(_candidate(command), self.project).covers)

    def add_documented(self, command: Documented) -> None:
        candidate = _candidate(command)
        assessment = assess(candidate, self.project)
        if assessment.check is None:
            if not self.has_jobs:  # else CI has said what is enforced
                self._add(candidate, assessment)
        elif not all(self._covers(leaf, command) for leaf in assessment.covers if leaf.role in JUDGES):
            self._add(candidate, replace(assessment, reason=""))

    def _covers(self, checker: CommandTree, command: Documented) -> bool:
        # If a runner tests without what those jobs need, the documented command can too.
        covered = self.covered if self.runners & {"tox", "nox", "hatch"} else self.covered + self.blocked
        if any(other.tool == checker.tool for other in covered):
            return True
        if command.language is None or command.name == "format":
            return False
        rivals = [other for other in covered if other.role is checker.role]
        if checker.role is Role.LINT:
            rivals = [other for other in rivals if other.tool not in ("ruff format", "black")]
        return any(_LANGUAGES[command.language].match(other.tool) for other in rivals)

    def _add(self, candidate: Candidate, assessment: Assessment) -> None:
        (self.covered if assessment.check else self.blocked).extend(assessment.covers)
        self.notes += [f"{candidate.name}: left out {refusal(leaf)}." for leaf in assessment.left_out]
        if check := assessment.check:
            twin = next((old for old in self.checks if (old.steps, old.env) == (check.steps, check.env)), None)
            if twin is None and not self._repeats(check):
                self.checks.append(replace(check, name=self._free_name(check.name, check.origin)))
            elif twin and twin.optional and not check.optional:
                self.checks[self.checks.index(twin)] = replace(twin, optional=False)
        if assessment.reason:
            name = f"{candidate.name} (in part)" if check else candidate.name
            self.unchecked.append(UncheckedJob(name, candidate.origin, assessment.reason))

    def _repeats(self, check: Check) -> bool:
        """Whether required checks already run each of its steps."""
        steps = [step for old in self.checks if old.env == check.env and not old.optional for step in old.steps]
        return all(step in steps and not step.kind.is_prerequisite for step in check.steps)

    def _free_name(self, name: str, origin: str) -> str:
        taken = {check.name for check in self.checks}
        source = posixpath.basename(origin).lstrip(".").partition(".")[0].lower()
        names = (name, f"{source}-{name}", *(f"{source}-{name}-{number}" for number in range(2, len(taken) + 2)))
        return next(name for name in names if name not in taken)
