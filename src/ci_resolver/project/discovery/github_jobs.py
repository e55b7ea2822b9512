"""The jobs that GitHub would run for a pull request."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ci_resolver.domain.checks import DEFAULT_TIMEOUT
from ci_resolver.project.ci import Job, JobStep, Pipeline
from ci_resolver.project.ci.expressions import EXPRESSION, UNKNOWN, Partial, holds, interpolate, value_of
from ci_resolver.project.discovery import actions, job_settings, services
from ci_resolver.project.discovery.candidates import NEEDS_SECRET, SECRET, Candidate, Script
from ci_resolver.project.discovery.command_tree import JUDGES
from ci_resolver.project.discovery.path_filters import filter_outputs, starts
from ci_resolver.project.machine import Machine
from ci_resolver.project.programs import role_in_name

_MOST_LEGS = 16
# Tokens for caches, reports and rate limits: checks run without them.
_DISPENSABLE_SECRET = re.compile(r"GITHUB|^GH_|CODECOV|COVERALLS|NX_|TURBO|SONAR|CODSPEED|NPM|CACHE", re.IGNORECASE)
_DOUBT = re.compile(rf"{EXPRESSION.pattern}|\$\{{?(?:GITHUB_(?:SHA|\w*REF\w*|EVENT\w+)|RUNNER_TEMP)\b\}}?", re.DOTALL)


def candidates(pipeline: Pipeline, machine: Machine) -> Iterator[Candidate]:
    if event := _event(pipeline):
        filters = pipeline.triggers[event]
        is_started = starts(machine.changed, filters.get("paths", ()), filters.get("paths-ignore", ()))
        for job in _jobs(pipeline, event, {}, None, machine):
            yield job if is_started else replace(job, is_filtered_out=True)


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


def _jobs(
    pipeline: Pipeline, event: str, inputs: Mapping[str, Any], caller: str | None, machine: Machine
) -> Iterator[Candidate]:
    summing_up = [job for job in pipeline.jobs if any("alls-green" in step.uses for step in job.steps)]
    filtered = Partial({job.id: Partial(outputs=_outputs(job, machine)) for job in pipeline.jobs if job.outputs})
    for job in pipeline.jobs:
        name = job.id if caller is None else caller if len(pipeline.jobs) == 1 else f"{caller}-{job.id}"
        contexts = [
            each
            for each in _contexts(job, event, inputs, machine)
            if holds(job.condition, _as_a_pull_request(each)) is not False
        ]
        for context in contexts:
            is_further = context is not contexts[0]
            own_name = _leg_name(name, context["matrix"], contexts[0]["matrix"]) if is_further else name
            for found in _leg(own_name, job, pipeline, context, machine):
                yield replace(
                    found,
                    is_further_leg=found.is_further_leg or is_further,
                    is_filtered_out=found.is_filtered_out
                    or holds(job.condition, Partial(_as_a_pull_request(context), needs=filtered)) is False,
                    is_awaited=found.is_awaited
                    and (not summing_up or any(_awaits(each, job, pipeline) for each in summing_up)),
                )


def _leg(name: str, job: Job, pipeline: Pipeline, context: Partial, machine: Machine) -> Iterator[Candidate]:
    if job.called:
        given = {key: value_of(value, context) for key, value in {**job.called.input_defaults, **job.inputs}.items()}
        yield from _jobs(job.called, context["github"]["event_name"], given, name, machine)
    elif job.uses:
        workflow = posixpath.basename(job.uses.partition("@")[0])
        is_check = role_in_name(f"{job.id} {workflow}") in JUDGES or re.search(r"\b(?:ci|quality)\b", workflow)
        yield Candidate(name, job.path, hidden_check="calls a workflow in another repository" if is_check else "")
    else:
        yield _candidate(name, job, {**pipeline.env, **job.env}, context, machine)


def _awaits(waiting: Job, job: Job, pipeline: Pipeline) -> bool:
    awaited = list(waiting.needs)
    for name in awaited:  # grows as it is read
        awaited += [each for other in pipeline.jobs if other.id == name for each in other.needs if each not in awaited]
    return job.id in awaited


def _outputs(job: Job, machine: Machine) -> Partial:
    steps = Partial({name: Partial(outputs=Partial(found)) for name, found in filter_outputs(job, machine.changed)})
    return Partial({name: value_of(value, Partial(steps=steps)) for name, value in job.outputs.items()})


def _leg_name(name: str, leg: Mapping[str, Any], first: Mapping[str, Any]) -> str:
    own = (str(value) for key, value in leg.items() if value != first.get(key) and isinstance(value, str))
    return "-".join([name, *own])[:60]


def _contexts(job: Job, event: str, inputs: Mapping[str, Any], machine: Machine) -> list[Partial]:
    """The facts for each matrix leg that may be worth running, the one most like this machine first."""
    shared = Partial(
        github=Partial(event_name=event, workspace="${GITHUB_WORKSPACE}"),
        runner=Partial(os="Linux", arch="X64", debug=None, temp="${TMPDIR:-/tmp}"),
        job=Partial(services=Partial(services.ports(job.services))),
        inputs=inputs,
    )
    legs = [{key: value_of(value, shared) for key, value in leg.items()} for leg in job.legs]

    def is_unwanted(leg: dict[str, Any]) -> tuple[bool, bool]:
        context = Partial(shared, matrix=leg)
        return _is_foreign(job, context), holds(job.allow_failure, context) is True

    def order(leg: dict[str, Any]) -> tuple[object, ...]:
        named = job_settings.is_named_by(leg, machine.ci_job)
        return -named, is_unwanted(leg), job_settings.oddness(leg), job_settings.distance(leg, machine)

    legs.sort(key=order)
    further = [
        leg
        for leg in legs[1:]
        if machine.is_known and not any(is_unwanted(leg)) and job_settings.oddness(leg) <= job_settings.oddness(legs[0])
    ]
    return [Partial(shared, matrix=leg) for leg in (*legs[:1], *further[:_MOST_LEGS])] or [
        Partial(shared, matrix=UNKNOWN)
    ]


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
    versions: dict[str, str] = field(default_factory=dict)
    folder: str = ""  # into which the repository is checked out, if that is not the workspace
    takes_artifacts: bool = False


def _candidate(name: str, job: Job, written_env: Mapping[str, str], context: Partial, machine: Machine) -> Candidate:
    env = _evaluated(written_env, context)
    walk = _Walk()
    _walk(job.steps, env, {}, context, walk)
    checking = [action for action in walk.actions if actions.CHECKING.search(action)]
    if not walk.scripts and role_in_name(f"{job.id} {job.name}") in JUDGES:
        checking += walk.actions
    obstacle, remedy = walk.obstacle, ""
    # What tox is given is a package of the same commit, which it can build as well.
    if walk.takes_artifacts and not any("--installpkg" in script.run for script in walk.scripts):
        obstacle = "needs artifacts from another job"
    needed = [
        replace(each, image=interpolate(each.image, context), env=_known(_evaluated(each.env, context)))
        for each in job.services
    ]
    needed = [each for each, written in zip(needed, job.services, strict=True) if each.image or not written.image]
    if lack := services.lack_of(needed, {}, machine):
        obstacle, remedy = lack.what, lack.remedy
    if _is_foreign(job, context):
        obstacle = job_settings.NOT_LINUX_REASON
    minutes = interpolate(job.timeout_minutes, context)
    return Candidate(
        name,
        job.path,
        tuple(replace(each, env=services.pointed(each.env, needed, machine)) for each in walk.scripts),
        title=EXPRESSION.sub("", job.name),
        env=services.pointed(job_settings.literal_variables(_known(env)), needed, machine),
        markers={"GITHUB_ACTIONS": "true"},
        optional=holds(job.allow_failure, context) is True,
        timeout=max(DEFAULT_TIMEOUT, 60.0 * int(minutes)) if re.fullmatch(r"[0-9]{1,4}", minutes) else DEFAULT_TIMEOUT,
        deploys=bool(job.environment) or any(re.search("publish|deploy|release|pages", a) for a in walk.actions),
        obstacle=obstacle,
        remedy=remedy,
        versions=_known(walk.versions),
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
        action, given = step.uses.partition("@")[0], _evaluated(step.inputs, inside)
        walk.versions |= actions.version_set_up(step.uses, given)
        if step.steps:
            inputs = {key: value_of(value, inside) for key, value in step.inputs.items()}
            github = Partial(context["github"], action_path=f"${{GITHUB_WORKSPACE}}/{posixpath.normpath(action)}")
            _walk(step.steps, job_env, env, Partial(context, inputs=inputs, github=github), walk)
        elif step.run:
            walk.scripts.append(_script(step, job_env, env, inside, walk.folder))
        elif wrapped := actions.script_for(step.uses, given):
            directory = given.get("working-directory", walk.folder)
            walk.scripts.append(
                _script(replace(step, run=wrapped, directory=directory), job_env, env, inside, walk.folder)
            )
        elif "download-artifact" in action:
            walk.takes_artifacts = True
        elif action == "actions/checkout" and "/" in step.inputs.get("repository", ""):
            walk.obstacle = "checks out another repository"
        elif action == "actions/checkout":
            walk.folder = given.get("path", "")
        elif re.search(r"postgres|mysql|mariadb|redis|mongo|elasticsearch|kind-action|compose", action):
            walk.obstacle = f"needs a service that {action} starts"
        elif action and not actions.SUPPORTING.search(action):
            walk.actions.append(action)


def _script(step: JobStep, job_env: Mapping[str, str], env: Mapping[str, str], context: Partial, folder: str) -> Script:
    run = interpolate(step.run, context).strip()
    directory = interpolate(step.directory, context)
    if folder.strip("./"):
        directory = "." + directory.removeprefix(folder) if directory.startswith(folder) else f"../{directory}"
    directory = directory.replace("${GITHUB_WORKSPACE}", ".")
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
