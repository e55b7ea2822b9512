"""The jobs that GitLab would run for a merge request, or for a push to its branch."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from ci_resolver.project.ci import Job, Pipeline, Rule
from ci_resolver.project.ci.expressions import holds, matches_pattern
from ci_resolver.project.discovery import job_settings, services
from ci_resolver.project.discovery.candidates import Candidate, Script
from ci_resolver.project.discovery.command_tree import JUDGES
from ci_resolver.project.discovery.path_filters import starts
from ci_resolver.project.machine import Machine
from ci_resolver.project.manifests import Project
from ci_resolver.project.programs import role_in_name

_BRANCH = "a-change"
_COMMON = {"CI": "true", "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_REF_NAME": _BRANCH, "CI_COMMIT_REF_PROTECTED": "false"}
# Each kind of pipeline: the words for it in `only` and `except`, and stand-ins for its variables.
_PIPELINES = (
    (
        ("merge_requests",),
        {
            **_COMMON,
            "CI_PIPELINE_SOURCE": "merge_request_event",
            "CI_MERGE_REQUEST_ID": "1",
            "CI_MERGE_REQUEST_IID": "1",
            "CI_MERGE_REQUEST_EVENT_TYPE": "detached",
            "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": _BRANCH,
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        },
    ),
    (("branches", "pushes"), {**_COMMON, "CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": _BRANCH}),
)
_VARIABLE = re.compile(r"\$(?:\$|(\w+)|\{(\w+)\})")
_ONLY_IN_CI = r"\$\[\[.*?\]\]|\$\{?(?:CI_(?!PROJECT_DIR|NODE_)\w+|\w*(?:TOKEN|SECRET|PASSWORD|API_KEY))\b\}?"
_DEPENDENCY_FOLDER = re.compile(r"node_modules|venv|vendor|cache|\.npm|\.yarn")
_MAX_VALUE = 10_000
_MOST_LEGS = 16


def candidates(pipeline: Pipeline, project: Project) -> Iterator[Candidate]:
    machine = project.machine
    for job in pipeline.jobs:
        legs = sorted(
            job.legs,
            key=lambda leg: (
                -job_settings.is_named_by(leg, machine.ci_job),
                job_settings.oddness(leg),
                job_settings.distance(leg, machine),
            ),
        )
        for position, written in enumerate(legs[: _MOST_LEGS if machine.is_known else 1] or [{}]):
            leg = {name: str(value) for name, value in written.items()}
            for refs, predefined in _PIPELINES:
                variables = {**predefined, **job.env, **leg}
                if rule := _deciding_rule(pipeline, job, refs, variables, project):
                    touched = replace(
                        job,
                        rules=tuple(each for each in job.rules if starts(machine.changed, each.changes))
                        or (Rule(when="never"),) * bool(job.rules),
                    )
                    is_started = _deciding_rule(pipeline, touched, refs, variables, project) and starts(
                        machine.changed, job.only.get("changes", ())
                    )
                    found = _candidate(job, rule, {**job.env, **rule.env, **leg}, pipeline, machine)
                    name = "-".join([job.id, *leg.values()]) if position else job.id
                    yield replace(found, name=name, is_further_leg=position > 0, is_filtered_out=not is_started)
                    break


def _deciding_rule(
    pipeline: Pipeline, job: Job, refs: Sequence[str], variables: Mapping[str, str], project: Project
) -> Rule | None:
    workflow = _first_match(pipeline.rules, variables, project)
    if workflow is None or workflow.when == "never":
        return None
    if "merge_requests" in refs and not (pipeline.rules or job.rules or job.only):
        return None
    if not all(_applies(kind, values, refs, variables) for kind, values in job.only.items()):
        return None
    if any(_applies(kind, values, refs, variables) for kind, values in job.excepting.items() if kind != "changes"):
        return None
    rule = _first_match(job.rules, {**variables, **workflow.env}, project)
    return rule if rule and (rule.when or job.when) not in ("never", "manual", "on_failure") else None


def _first_match(rules: Sequence[Rule], variables: Mapping[str, str], project: Project) -> Rule | None:
    for rule in rules or [Rule()]:
        exists = not rule.exists or any(fnmatchcase(path, glob) for glob in rule.exists for path in project.paths)
        # Any file may have changed: that can start a job, and is no reason to leave one out.
        if exists and holds(rule.condition, variables) is not False and not (rule.changes and rule.when == "never"):
            return rule
    return None


def _applies(kind: str, values: Sequence[str], refs: Sequence[str], variables: Mapping[str, str]) -> bool:
    if kind == "refs":
        names = [value.partition("@")[0] for value in values]
        return any(matches_pattern(_BRANCH, name) if name.startswith("/") else name in refs for name in names)
    return kind != "variables" or any(holds(value, variables) for value in values)


def _candidate(job: Job, rule: Rule, written_env: Mapping[str, str], pipeline: Pipeline, machine: Machine) -> Candidate:
    env = services.pointed(_expanded(written_env), job.services, machine)
    lack = services.lack_of(job.services, env, machine)
    defined = "|".join(map(re.escape, env))
    doubt = re.compile(rf"(?!\$\{{?(?:{defined})\b)(?:{_ONLY_IN_CI})" if env else _ONLY_IN_CI)
    lines = [job_settings.workspace_exports(env), *(step.run for step in job.steps if not step.is_cleanup)]
    is_hidden = job.uses and role_in_name(f"{job.id} {job.uses}") in JUDGES
    return Candidate(
        job.id,
        job.path,
        tuple(Script(line.strip(), pipefail=True, doubt=doubt) for line in lines if line and not job.uses),
        env=job_settings.literal_variables(env),
        markers={"GITLAB_CI": "true"},
        optional=(rule.allow_failure or job.allow_failure) == "true",
        deploys=bool(job.environment) or job.id == "pages",
        shares_shell=True,
        obstacle=_obstacle(job, env, pipeline) or (lack.what if lack else ""),
        remedy=lack.remedy if lack else "",
        hidden_check=f"is defined elsewhere, by {job.uses}" if is_hidden else "",
    )


def _expanded(written: Mapping[str, str]) -> dict[str, str]:
    """Variables with those that they name put in. One that names an unknown variable is left out."""
    known = {"CI_PROJECT_DIR": "${CI_PROJECT_DIR}"}
    pending = dict(written)
    while ready := [name for name, value in pending.items() if _names(value) <= known.keys()]:
        for name in ready:
            known[name] = _VARIABLE.sub(lambda v: known.get(v[1] or v[2], "$"), pending.pop(name))[:_MAX_VALUE]
    return {name: known[name] for name in written if name in known}


def _names(value: str) -> set[str]:
    return {plain or braced for plain, braced in _VARIABLE.findall(value)} - {""}


def _obstacle(job: Job, env: Mapping[str, str], pipeline: Pipeline) -> str:
    platform = _VARIABLE.sub(lambda v: env.get(v[1] or v[2], ""), " ".join([*job.runs_on, job.container]))
    if job_settings.NOT_LINUX.search(platform):
        return job_settings.NOT_LINUX_REASON
    script = "\n".join(step.run for step in job.steps)
    # Without `needs`, a job gets the artifacts of every job before it.
    for other in pipeline.jobs:
        paths = {path.strip("./*") for path in other.artifacts if not _DEPENDENCY_FOLDER.search(path)}
        is_named = any(f"{path}/" in script for path in paths - {own.strip("./*") for own in job.artifacts} if path)
        if paths and (other.id in job.needs or (is_named and role_in_name(other.id) not in JUDGES)):
            return "needs artifacts from another job"
    return ""
