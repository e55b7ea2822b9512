"""What a job left behind: its trace, its reports, and GitLab's word on how it ended."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from ci_resolver.domain.forge import CiJob, JobOutput, JobState
from ci_resolver.forges.artifacts import ARTIFACT_LIMIT, Unpacked, unpack
from ci_resolver.forges.gitlab.api import Api, project_path
from ci_resolver.forges.gitlab.jobs import Origin
from ci_resolver.forges.gitlab.junit import as_junit, suite_of
from ci_resolver.forges.gitlab.models import Job, Pipeline, PipelineReport
from ci_resolver.forges.http import RefusedError, TooLargeError
from ci_resolver.forges.replies import NOT_SHOWN

_CANCELLED = "GitLab ended the job: canceled"
_CUT = "The runner stopped recording at its size limit, so the end of this log is missing."
_REPORT_CACHED_FOR = timedelta(minutes=2)


class Outputs:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._traces: dict[int, bytes] = {}
        self._archives: dict[int, Unpacked] = {}
        self._reports: dict[tuple[int, ...], PipelineReport | None] = {}

    def of(self, job: CiJob, origin: Origin, artifacts: bool) -> JobOutput:
        if origin.pipeline is None:
            return JobOutput(None, (origin.note,) if origin.note else ())
        project = project_path(origin.pipeline.project_id)
        reasons = self._reasons(job, origin, f"{project}/pipelines/{origin.pipeline.id}")
        build = origin.job
        if build is None or origin.is_trigger:
            return JobOutput(None, reasons, reasons)
        log = self._trace(project, build)
        is_cut = log is not None and b"Job's log exceeded limit of" in log[-1000:]
        files = self._archive(project, build) if artifacts and build.finished_at else Unpacked()
        reports = files.reports
        if artifacts and not reports and build.finished_at and build.artifact("junit") and build in origin.latest:
            may_be_stale = job.attempt > 1 and datetime.now(UTC) - build.finished_at < _REPORT_CACHED_FOR
            report = None if may_be_stale else self._report(f"{project}/pipelines/{origin.pipeline.id}", origin)
            suite = report and suite_of(build, origin.latest, report)
            reports = (("test-report.xml", as_junit(suite)),) if suite else ()
        return JobOutput(log, (*reasons, _CUT) if is_cut else reasons, reasons, reports, files.coverage)

    def _reasons(self, job: CiJob, origin: Origin, pipeline: str) -> tuple[str, ...]:
        if job.state is JobState.CANCELLED:
            return (_CANCELLED,)
        if job.state is not JobState.FAILED:
            return ()
        if origin.job is None:
            found = self._api.http.find(pipeline, Pipeline, absent=NOT_SHOWN)
            errors = " ".join(((found and found.yaml_errors) or "").split())
            return (f"GitLab could not create the pipeline: {errors}",) if errors else ()
        reason = origin.job.failure_reason
        # A trigger job whose pipeline failed has no reason of its own, which reads as "unknown_failure".
        says_nothing = reason in (None, "script_failure") or (origin.is_trigger and reason == "unknown_failure")
        return () if says_nothing else (f"GitLab ended the job: {reason}",)

    def _trace(self, project: str, build: Job) -> bytes | None:
        if build.erased_at:
            return None
        log = self._traces.get(build.id) or self._api.http.download(f"{project}/jobs/{build.id}/trace", keep_ends=True)
        if log and build.finished_at:
            self._traces[build.id] = log
        return log or None

    def _archive(self, project: str, build: Job) -> Unpacked:
        archive = build.artifact("archive")
        if build.id not in self._archives and archive and (archive.size or 0) <= ARTIFACT_LIMIT:
            with suppress(RefusedError, TooLargeError):
                data = self._api.http.download(f"{project}/jobs/{build.id}/artifacts", limit=ARTIFACT_LIMIT)
                self._archives[build.id] = unpack("artifacts", data or b"")
        return self._archives.get(build.id, Unpacked())

    def _report(self, pipeline: str, origin: Origin) -> PipelineReport | None:
        key = tuple(build.id for build in origin.latest if build.finished_at)
        if key not in self._reports:
            with suppress(TooLargeError):
                self._reports[key] = self._api.http.find(f"{pipeline}/test_report", PipelineReport, absent=NOT_SHOWN)
        return self._reports.get(key)
