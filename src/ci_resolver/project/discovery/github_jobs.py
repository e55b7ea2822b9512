"""The jobs that GitHub would run for a pull request."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ci_resolver.domain.checks import DEFAULT_TIMEOUT
from ci_resolver.project.ci import Job, JobStep, Pipeline
from ci_resolver.project.ci.expressions import EXPRESSION, UNKNOWN, Partial, holds, interpolate, value_of
from ci_resolver.project.discovery import job_settings
from ci_resolver.project.discovery.candidates import NEEDS_SECRET, SECRET, Candidate, Script
from ci_resolver.project.discovery.command_tree import JUDGES
from ci_resolver.project.programs import role_in_name

SUPPORTING_ACTION = re.compile(
    r"^actions/(?!dependency-review)|setup|install|cache|toolchain|alls-green|harden-runner|paths-filter|changed-files"
    r"|codecov|coveralls|report|comment|label|upload|skip-duplicate|matcher|merge",
    re.IGNORECASE,
)
_CHECKING_ACTION = re.compile(
    r"lint|pre-commit|prek|ruff|black|mypy|pyright|clippy|codeql-action/analyze|zizmor|spell|typos|cargo-deny|audit"
    r"|dependency-review|cibuildwheel|cypress|vuln"
)
# Tokens for caches, reports and rate limits: checks run without them.
_DISPENSABLE_SECRET = re.compile(r"GITHUB|^GH_|CODECOV|COVERALLS|NX_|TURBO|SONAR|CODSPEED|NPM|CACHE", re.IGNORECASE)
_DOUBT = re.compile(rf"{EXPRESSION.pattern}|\$\{{?(?:GITHUB_(?:SHA|\w*REF\w*|EVENT\w+)|RUNNER_TEMP)\b\}}?", re.DOTALL)


def candidates(pipeline: Pipeline) -> Iterator[Candidate]:
    if event := _event(pipeline):
        yield from _jobs(pipeline, event, {}, None)


def _event(pipeline: Pipeline) -> str | None:
    pull_request, push = pipeline.triggers.get("pull_request"), pipeline.triggers.get("push")
    if pull_request is not None and {"opened", "synchronize"} & set(pull_request.get("types", ["opened"])):
        return "pull_request"
    if push is None:
        return None
    if "branches" in push:
        return "push" if {"*", "**"} & set(push["branches"]) else None
    if "branches-ignore" in push:
        return None if "**" in push["branches-ignore"] else "push"
    return None if push.keys() & {"tags", "tags-ignore"} else "push"


def _jobs(pipeline: Pipeline, event: str, inputs: Mapping[str, Any], caller: str | None) -> Iterator[Candidate]:
    for job in pipeline.jobs:
        name = job.id if caller is None else caller if len(pipeline.jobs) == 1 else f"{caller}-{job.id}"
        context = _context(job, event, inputs)
        if holds(job.condition, _as_a_pull_request(context)) is False:
            continue
        if job.called:
            given = {
                key: value_of(value, context) for key, value in {**job.called.input_defaults, **job.inputs}.items()
            }
            yield from _jobs(job.called, event, given, name)
        elif job.uses:
            workflow = posixpath.basename(job.uses.partition("@")[0])
            is_check = role_in_name(f"{job.id} {workflow}") in JUDGES or re.search(r"\b(?:ci|quality)\b", workflow)
            yield Candidate(name, job.path, hidden_check="calls a workflow in another repository" if is_check else "")
        else:
            yield _candidate(name, job, {**pipeline.env, **job.env}, context)


def _context(job: Job, event: str, inputs: Mapping[str, Any]) -> Partial:
    """The facts for the job's most ordinary matrix leg."""
    shared = Partial(
        github=Partial(event_name=event, workspace="${GITHUB_WORKSPACE}"),
        runner=Partial(os="Linux", arch="X64", debug=None, temp="${TMPDIR:-/tmp}"),
        inputs=inputs,
    )
    legs = [{key: value_of(value, shared) for key, value in leg.items()} for leg in job.legs]

    def oddness(leg: dict[str, Any]) -> tuple[object, ...]:
        context = Partial(shared, matrix=leg)
        return _is_foreign(job, context), holds(job.allow_failure, context) is True, job_settings.oddness(leg)

    return Partial(shared, matrix=min(legs, key=oddness) if legs else UNKNOWN)


def _is_foreign(job: Job, context: Partial) -> bool:
    labels = (EXPRESSION.sub("", interpolate(label, context)) for label in job.runs_on)
    return any(job_settings.NOT_LINUX.search(label) for label in labels)


def _as_a_pull_request(context: Partial) -> Partial:
    """Stand-ins that decide conditions, and must never reach a command."""
    github = context["github"]
    is_push = github["event_name"] == "push"
    pull_request = None if is_push else Partial(draft=False, merged=False, labels=[], user=Partial(login="someone"))
    github = Partial(
        github,
        ref="refs/heads/a-change" if is_push else "refs/pull/1/merge",
        ref_name="a-change",
        ref_type="branch",
        head_ref="" if is_push else "a-change",
        actor="someone",
        event=Partial(pull_request=pull_request, action="synchronize", label=None, inputs=None, schedule=None),
    )
    return Partial(context, github=github)


@dataclass
class _Walk:
    """What a job's steps come to."""

    scripts: list[Script] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)
    obstacle: str = ""


def _candidate(name: str, job: Job, written_env: Mapping[str, str], context: Partial) -> Candidate:
    env = _evaluated(written_env, context)
    walk = _Walk()
    _walk(job.steps, env, {}, context, walk)
    checking = [action for action in walk.actions if _CHECKING_ACTION.search(action)]
    if not walk.scripts and role_in_name(f"{job.id} {job.name}") in JUDGES:
        checking += walk.actions
    obstacle = walk.obstacle
    if job.services:
        obstacle = f"needs service containers ({', '.join(job.services)})"
    if _is_foreign(job, context):
        obstacle = job_settings.NOT_LINUX_REASON
    minutes = interpolate(job.timeout_minutes, context)
    return Candidate(
        name,
        job.path,
        tuple(walk.scripts),
        title=EXPRESSION.sub("", job.name),
        env=job_settings.literal_variables(_known(env)),
        markers={"GITHUB_ACTIONS": "true"},
        optional=holds(job.allow_failure, context) is True,
        timeout=max(DEFAULT_TIMEOUT, 60.0 * int(minutes)) if re.fullmatch(r"[0-9]{1,4}", minutes) else DEFAULT_TIMEOUT,
        deploys=bool(job.environment) or any(re.search("publish|deploy|release|pages", a) for a in walk.actions),
        obstacle=obstacle,
        hidden_check=f"checks with the action {checking[0]}" if checking else "",
    )


def _walk(
    steps: Sequence[JobStep], job_env: Mapping[str, str], outer_env: Mapping[str, str], context: Partial, walk: _Walk
) -> None:
    for step in steps:
        env = {**outer_env, **_evaluated(step.env, _with_env(context, {**job_env, **outer_env}))}
        inside = _with_env(context, {**job_env, **env})
        if holds(step.condition, _as_a_pull_request(inside)) is False or holds(step.allow_failure, inside):
            continue
        action = step.uses.partition("@")[0]
        if step.steps:
            inputs = {key: value_of(value, inside) for key, value in step.inputs.items()}
            github = Partial(context["github"], action_path=f"${{GITHUB_WORKSPACE}}/{posixpath.normpath(action)}")
            _walk(step.steps, job_env, env, Partial(context, inputs=inputs, github=github), walk)
        elif step.run:
            walk.scripts.append(_script(step, job_env, env, inside))
        elif "download-artifact" in action:
            walk.obstacle = "needs artifacts from another job"
        elif action == "actions/checkout" and ("path" in step.inputs or "/" in step.inputs.get("repository", "")):
            walk.obstacle = "checks out another repository, or into another folder"
        elif re.search(r"postgres|mysql|mariadb|redis|mongo|elasticsearch|kind-action|compose", action):
            walk.obstacle = f"needs a service that {action} starts"
        elif action and not SUPPORTING_ACTION.search(action):
            walk.actions.append(action)


def _script(step: JobStep, job_env: Mapping[str, str], env: Mapping[str, str], context: Partial) -> Script:
    run = interpolate(step.run, context).strip()
    directory = interpolate(step.directory, context).replace("${GITHUB_WORKSPACE}", ".")
    shell = interpolate(step.shell, context)
    everything = {**job_env, **env}
    unknown = {name: value for name, value in everything.items() if EXPRESSION.search(value)}
    secrets = [name for value in unknown.values() for name in SECRET.findall(value)]
    obstacle = ""
    if needed := [name for name in secrets if not _DISPENSABLE_SECRET.search(name)]:
        obstacle = f"{NEEDS_SECRET} {needed[0]}"
    elif doubt := EXPRESSION.search(directory):
        obstacle = f"cannot evaluate `{doubt[0]}`"
    elif posixpath.normpath(directory).startswith(("/", "..", "$", "~")):
        obstacle = "works outside the repository"
    if shell.startswith("python"):
        run = f"python - <<'PYTHON'\n{run}\nPYTHON"
    elif shell and not re.match(r"(?:\S*/)?(?:ba)?sh\b", shell):
        obstacle = f"needs the shell {shell.split()[0]}"
    references = [rf"\$\{{?{re.escape(name)}\b\}}?" for name in unknown]
    return Script(
        job_settings.workspace_exports(_known(everything)) + run,
        name=step.name,
        directory=posixpath.normpath(directory),
        env=job_settings.literal_variables(_known(env)),
        pipefail=shell == "bash" or "pipefail" in shell,
        obstacle=obstacle,
        doubt=re.compile("|".join([_DOUBT.pattern, *references]), re.DOTALL),
    )


def _evaluated(env: Mapping[str, str], context: Partial) -> dict[str, str]:
    return {name: interpolate(value, context) for name, value in env.items()}


def _known(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if not EXPRESSION.search(value)}


def _with_env(context: Partial, env: Mapping[str, str]) -> Partial:
    return Partial(context, env=Partial(_known(env)))
