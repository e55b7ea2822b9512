"""What other systems report on a commit: check runs and commit statuses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ci_resolver.domain.forge import CiJob, JobState
from ci_resolver.forges.github.models import Check, CommitStatus
from ci_resolver.forges.github.requirements import contexts
from ci_resolver.forges.github.runs import state_of

_STATES = {"success": JobState.PASSED, "pending": JobState.PENDING}


@dataclass(frozen=True)
class Reported:
    """Each is a run of its own: nothing says that a later report had the same inputs."""

    job: CiJob
    source: str


def from_check(check: Check, commit: str) -> Reported:
    job = CiJob(
        name=check.name,
        workflow="",
        state=state_of(check),
        commit=commit,
        id=f"check-{check.id}",
        run=f"check-{check.id}",
        url=check.html_url,
        contexts=contexts(check.name, check.app.id if check.app else None),
        started=check.started_at,
        finished=check.completed_at,
    )
    return Reported(job, check.app.slug if check.app else "check")


def from_status(status: CommitStatus, commit: str, app: int | None, *, on_merge: bool) -> Reported:
    job = CiJob(
        name=status.context,
        workflow="",
        state=_STATES.get(status.state, JobState.FAILED),
        commit=commit,
        id=f"status-{status.id}",
        run=f"status-{status.id}",
        url=status.target_url,
        tests_merge=on_merge,
        contexts=contexts(status.context, app),
        started=status.created_at,
        finished=None if status.state == "pending" else status.created_at,
    )
    return Reported(job, "merge" if on_merge else "status")


def standing(reports: Sequence[Reported]) -> list[CiJob]:
    """From reports with the oldest first. Only a source's last word counts, and it never speaks for a namesake."""
    last = {(report.job.name, report.source): report.job.id for report in reports}
    first_source: dict[str, str] = {}
    jobs = []
    for report in reports:
        job, source = report.job, report.source
        is_last = last[job.name, source] == job.id
        if not is_last and job.state in (JobState.PENDING, JobState.HELD):
            continue
        if not is_last or (source == "status" and (job.name, "merge") in last):
            job = replace(job, contexts=())
        is_namesake = first_source.setdefault(job.name, source) != source
        jobs.append(replace(job, name=f"{job.name} ({source})") if is_namesake else job)
    return jobs
