"""What CI says of the default branch."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import takewhile

from ci_resolver.domain.errors import InputError
from ci_resolver.domain.hosting import Address, CiJob, CiRun, JobState
from ci_resolver.domain.trunk import Landed
from ci_resolver.forges.hosted.board import Board, board_of
from ci_resolver.forges.hosted.forge import poll_after
from ci_resolver.hosts.protocol import Host

_LOOKS_BACK = timedelta(days=90)
_MOST_RUNS = 300
_MOST_COMMITS_READ = 15


@dataclass
class TrunkCi:
    host: Host
    branch: str
    status: str

    def __post_init__(self) -> None:
        self._jobs: dict[str, list[CiJob]] = {}

    @cached_property
    def runs(self) -> list[CiRun]:
        return self.host.runs(self.branch, datetime.now(UTC) - _LOOKS_BACK, limit=_MOST_RUNS)

    def commit_to_triage(self, address: Address, commits: Sequence[Landed]) -> str:
        """The newest that CI has run on; for a run's URL, the newest on which its workflow has run."""
        ran = self.runs
        if address.run or address.job:
            jobs = self.host.jobs_at(address)
            named = [run for run in ran if run.id in {job.run for job in jobs}]
            if not named:
                raise InputError(
                    "not-default-branch", f"that run is not one of {self.branch}; a Change is for `resolve`"
                )
            ran = [run for run in ran if (run.workflow, run.scheduled) == (named[0].workflow, named[0].scheduled)]
        known = {run.commit for run in ran}
        return next((each.commit for each in reversed(commits) if each.commit in known), commits[-1].commit)

    def board(self, commit: str, wait_seconds: float, progress: Callable[[str], None]) -> Board:
        started = time.monotonic()
        while True:
            self._jobs.pop(commit, None)
            jobs, waited = self.jobs(commit), time.monotonic() - started
            board = board_of(jobs, (), self.status, None)
            if not board.pending or waited >= wait_seconds:
                return board
            progress(f"Waiting for {board.pending[0]}")
            time.sleep(poll_after(waited))

    def jobs(self, commit: str) -> list[CiJob]:
        """Not those of a pull request that had this commit as its head."""
        if commit not in self._jobs:
            self._jobs[commit] = [job for job in self.host.jobs(commit) if "_request" not in job.event]
        return self._jobs[commit]

    def same_job(self, job: CiJob, commit: str, state: JobState) -> CiJob | None:
        alike = (each for each in reversed(self.jobs(commit)) if (each.name, each.workflow) == (job.name, job.workflow))
        return next((each for each in alike if each.state is state), None)

    def past(self, board: Board, commits: Sequence[Landed]) -> tuple[dict[str, str], dict[str, tuple[str, ...]]]:
        """For each failed check, the last commit on which it passed, and those on which it has failed since."""
        green: dict[str, str] = {}
        red: dict[str, tuple[str, ...]] = {}
        failed = {name: job for name, jobs in board.attempts.items() for job in jobs if job.state is JobState.FAILED}
        for name, job in failed.items():
            ran = {run.commit for run in self.runs if run.workflow in ("", job.workflow) or not job.workflow}
            for commit in [each.commit for each in reversed(commits) if each.commit in ran][:_MOST_COMMITS_READ]:
                if self.same_job(job, commit, JobState.PASSED):
                    green[name] = commit
                    break
                if self.same_job(job, commit, JobState.FAILED):
                    red[name] = (*red.get(name, ()), commit)
        return green, red

    def clean_streak(self, workflow: str, since: datetime) -> int:
        """Runs of a workflow that passed at the first attempt, counted back from the newest."""
        ended = (
            run
            for run in self.runs
            if run.workflow in ("", workflow) and run.state in (JobState.PASSED, JobState.FAILED)
        )
        return len(
            list(
                takewhile(lambda run: run.state is JobState.PASSED and run.attempts == 1 and run.created > since, ended)
            )
        )
