"""CI's jobs as a plan, each with the commands that the repository's files give for it."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ci_resolver.ci_files import Job, Pipeline, read_pipelines
from ci_resolver.ci_files.deployments import feeding_deployment
from ci_resolver.ci_files.expressions import EXPRESSION
from ci_resolver.discovery import analyse_step
from ci_resolver.domain.checks import Check, Plan, Step, StepKind
from ci_resolver.domain.files import Files
from ci_resolver.domain.hosting import CiJob, JobState
from ci_resolver.forges.hosted.board import Board


def pipelines_of(files: Files) -> list[Pipeline]:
    return [pipeline for pipeline in read_pipelines(files) if isinstance(pipeline, Pipeline)]


def checks_from(board: Board, local: Plan, base: Files, head: Files, *, experiments: bool) -> Iterator[Check]:
    before, after = pipelines_of(base), pipelines_of(head)
    deploying = [job for pipeline in (*before, *after) for job in feeding_deployment(pipeline)]
    steps: dict[str, Step] = {}
    for name, attempts in board.attempts.items():
        job = attempts[-1]
        if job.state is JobState.SKIPPED and not board.has_failure_in(job.run):
            continue  # by its own condition, which a forge takes for a pass
        on_base, at_head = definition_of(job, before), definition_of(job, after)
        written = on_base or at_head
        twin = _twin(job, written, local.checks)
        has_failed = any(each.state is JobState.FAILED for each in attempts)
        script = (_joined(twin) if twin else _script(written)) if has_failed else ""
        if script and script not in steps:
            steps[script] = replace(analyse_step(script, head), thorough=())
        is_newly_optional = on_base and at_head and on_base.allow_failure != at_head.allow_failure
        # Where a job cannot be found in any file, nothing shows that no deployment waits for it.
        feeds_deployment = written is None or on_base in deploying or at_head in deploying
        yield Check(
            name,
            (steps.get(script) or Step(job.name, StepKind.TEST),),
            origin=job.workflow or "an outside system",
            configured=True,
            optional=on_base.allow_failure == "true" or (job.optional and not is_newly_optional)
            if on_base
            else job.optional,
            env=twin.env if twin else {},
            network=twin.network if twin else None,
            added=at_head is not None and on_base is None,
            refusal=twin.refusal if twin else "it cannot run outside CI",
            feeds_deployment=feeds_deployment,
            ci_attempts=len(attempts),
            runs_here_too=experiments and twin is not None and not twin.refusal,
        )
    for name in board.absent:
        yield missing_check(name)


def missing_check(name: str) -> Check:
    return Check(name, (Step(name),), "the base's requirements", configured=True, ci_attempts=0)


def definition_of(job: CiJob, pipelines: Sequence[Pipeline]) -> Job | None:
    """A forge shows only a job's display name, with its matrix leg, and the jobs that it calls, after it."""
    file = job.workflow.rpartition("/")[2]
    jobs = [each for pipeline in pipelines if pipeline.path.endswith(file) for each in pipeline.jobs] if file else []
    exact = (each for each in jobs if job.name == (each.name or each.id))
    return next(exact, None) or next((each for each in jobs if _shown_as(each).fullmatch(job.name)), None)


def _shown_as(job: Job) -> re.Pattern[str]:
    words = ".*".join(map(re.escape, EXPRESSION.sub("\0", job.name or job.id).split("\0")))
    return re.compile(rf"{words}(?: \(.*\)|: \[.*\]| \d+/\d+)?(?: / .*)?")


def _twin(job: CiJob, written: Job | None, local: Sequence[Check]) -> Check | None:
    """The same check as this machine would run it."""
    names = (job.name, written.id) if written else (job.name,)
    return next(
        (c for c in local if c.name in names and (c.configured or (written and c.origin == written.path))), None
    )


def _joined(check: Check) -> str:
    def placed(step: Step) -> str:
        before = [f"cd {shlex.quote(step.directory)}"] * (step.directory != ".")
        before += [f"export {name}={shlex.quote(value)}" for name, value in step.env.items()]
        return "\n".join(["(", *before, step.run.strip(), ")"]) if before else step.run.strip()

    return "\n".join(map(placed, check.all_steps))


def _script(job: Job | None) -> str:
    """For reading, and for a recipe to find its tool's options in. It is never run."""
    return "\n".join(step.run.strip() for step in job.steps if step.run and not step.is_cleanup) if job else ""
