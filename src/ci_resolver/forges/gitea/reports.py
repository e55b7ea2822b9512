"""The test reports in a run's artifacts. Gitea lists only those that version 4 of the upload action made."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ci_resolver.domain.forge import CiJob, JobOutput
from ci_resolver.forges.artifacts import ARTIFACT_LIMIT, is_worth_reading, named_by, unpack
from ci_resolver.forges.gitea.api import Api
from ci_resolver.forges.gitea.models import Artifact
from ci_resolver.forges.http import RefusedError, TooLargeError
from ci_resolver.forges.replies import NOT_SHOWN


def with_reports(output: JobOutput, api: Api, job: CiJob, of_its_run: Sequence[CiJob]) -> JobOutput:
    """An artifact names no job, so its time must tell, then its name."""
    for artifact in _listed(api, job.run):
        running = {(each.id, each.attempt): each.name for each in (*of_its_run, job) if _ran_at(each, artifact)}
        if named_by(artifact.name, running) == (job.id, job.attempt):
            with suppress(TooLargeError):
                data = api.http.download(f"{api.repo}/actions/artifacts/{artifact.id}/zip", limit=ARTIFACT_LIMIT)
                files = unpack(artifact.name, data or b"")
                output = replace(
                    output, reports=output.reports + files.reports, coverage=output.coverage + files.coverage
                )
    return output


def _listed(api: Api, run: str) -> list[Artifact]:
    try:
        found = api.pages(f"{api.repo}/actions/runs/{run}/artifacts", Artifact, "artifacts")
        return [each for each in found if not each.expired and is_worth_reading(each.name, each.size_in_bytes)]
    except RefusedError as refusal:
        if refusal.status in NOT_SHOWN:  # as before Gitea 1.24
            return []
        raise


def _ran_at(job: CiJob, artifact: Artifact) -> bool:
    return bool(job.started and job.started <= artifact.created_at <= (job.finished or artifact.created_at))
