"""A forge's past, from its records as they stand today."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path

from ci_resolver.domain.forge import (
    CiJob,
    CiRun,
    ForgeKind,
    JobState,
    PullRequest,
)
from ci_resolver.forges.protocol import Forge
from ci_resolver.sources.hosted.evidence import NEARBY
from ci_resolver.sources.hosted.mirror import Mirror
from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.git import GitError

MOST_RUNS = 1000

_MOST_PULLS = 100
_MOST_ANCESTORS = 200


class _Mirror(Mirror):
    def recovers(self, commit: str) -> bool:
        """A server may still hand out a commit that no ref names."""
        if commit.isalnum() and self.git.commit_id(commit) is None:
            with suppress(GitError):
                self._download([commit])
        return self.git.commit_id(commit) is not None


def _mirror_of(forge: Forge, home: Path, nearby: Checkout | None) -> _Mirror:
    plain = Mirror.of(forge, home, nearby)
    return _Mirror(plain.checkout, forge, plain.is_the_users)


class Archive:
    """Asks the server each thing once."""

    def __init__(self, forge: Forge, home: Path, nearby: Checkout | None, since: datetime) -> None:
        self.forge, self.default_branch = forge, forge.default_branch()
        self.runs = forge.runs(None, since - NEARBY, limit=MOST_RUNS)  # the newest first
        self.mirror = _mirror_of(forge, home, nearby)
        self.git, self.has = self.mirror.git, cache(self.mirror.recovers)
        self.jobs, self.pull_of, self.merged_by = cache(self._jobs), cache(self._pull_of), cache(forge.merged_by)
        self.tip = cache(lambda branch: self.mirror.fetch(f"refs/heads/{branch}")[0])

    def is_on_default_branch(self, run: CiRun) -> bool:
        return run.branch == self.default_branch and not run.for_change

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.git.is_ancestor(ancestor, commit)

    def base_branch(self, run: CiRun) -> str:
        pull = self.pull_of(run)
        return pull.base_branch if pull and self.tip(pull.base_branch) else self.default_branch

    def base_at(self, run: CiRun, moment: datetime) -> str | None:
        """The tip of the run's base, then. On the default branch, its commit's parent."""
        tip = self.tip(branch := self.base_branch(run))
        if tip is None or not self.has(run.commit):
            return None
        if self.is_on_default_branch(run):
            return self.git.commit_id(f"{run.commit}^")
        until = f"--until={moment.isoformat(timespec='seconds')}"
        line = self.git.text("rev-list", "--first-parent", f"-{_MOST_ANCESTORS}", until, tip).split()
        # A commit can be pushed long after its date. Its first run tells when, unless a rerun has moved that time.
        first = {each.commit: each for each in self.runs if each.branch == branch and not each.for_change}
        late = {commit for commit, it in first.items() if it.created > moment and it.attempts == 1 and not it.scheduled}
        start = max((place + 1 for place, commit in enumerate(line) if commit in late), default=0)
        return next((commit for commit in line[start:] if not self.contains(commit, run.commit)), None)

    def later_runs(self, run: CiRun) -> Iterator[CiRun]:
        """One for each later commit of the same Change, the oldest first."""
        pull, seen = self.pull_of(run), {run.commit}
        for later in reversed(self.runs[: self.runs.index(run)]):
            if pull and not pull.is_open and pull.head in seen:
                return  # its branch's name may be used again
            if later.commit not in seen and self._continues(run, later):
                seen.add(later.commit)
                yield later

    def _continues(self, run: CiRun, later: CiRun) -> bool:
        if self.is_on_default_branch(run) != self.is_on_default_branch(later):
            return False
        if not (run.branch and later.branch):
            pull, other = self.pull_of(run), self.pull_of(later) if self.pull_of(run) else None
            return bool(pull and other and pull.number == other.number)
        if run.branch != later.branch:
            return False
        if not (self.has(run.commit) and self.has(later.commit)):
            return True
        # Two forks can have branches of one name.
        authors = self.git.text("show", "-s", "--format=%ae", run.commit, later.commit).split("\n")
        return self.contains(later.commit, run.commit) or (
            len(set(authors)) == 1 and not self.contains(run.commit, later.commit)
        )

    def _jobs(self, commit: str) -> list[CiJob]:
        jobs = self.forge.jobs(commit)
        if self.forge.address.kind is ForgeKind.GITLAB:  # it files a merged result's pipeline under a temporary commit
            listed = {job.run for job in jobs}
            for run in [each for each in reversed(self.runs) if each.commit == commit and each.id not in listed]:
                jobs += self.forge.jobs_at(replace(self.forge.address, run=run.id, job=None))
        return jobs

    def _pull_of(self, run: CiRun) -> PullRequest | None:
        if self.is_on_default_branch(run):
            return None
        if at_head := next((each for each in self._open if each.head == run.commit), None):
            return at_head
        tip = self.tip(self.default_branch)
        if tip and self.has(run.commit) and self.contains(tip, run.commit):
            since = self.git.text("rev-list", "--ancestry-path", "--merges", "--reverse", f"{run.commit}..{tip}")
            return self.merged_by(run.commit) or next(filter(None, map(self.merged_by, since.split()[:1])), None)
        named = [each for each in self._open if each.head_branch == run.branch and not each.is_fork]
        if found := named[0] if named else self.merged_by(run.commit):
            return found
        heirs = self._heirs(run.commit) if self.has(run.commit) else []
        return min(heirs, key=lambda each: each.number, default=None)  # the others are stacked on it

    def _heirs(self, commit: str) -> list[PullRequest]:
        return [each for each in self._fetched if self.contains(each.head, commit)]

    @cached_property
    def _open(self) -> list[PullRequest]:
        return self.forge.open_pull_requests()

    @cached_property
    def _fetched(self) -> list[PullRequest]:
        pulls = self._open[:_MOST_PULLS]
        if pulls:
            self.mirror.fetch(*(each.fetch_ref for each in pulls))
        return pulls


@dataclass(frozen=True)
class FailedAttempt:
    run: CiRun
    jobs: tuple[CiJob, ...]  # those that failed for the first time in it
    ended: datetime


def failed_attempts(archive: Archive, commit: str) -> list[FailedAttempt]:
    jobs, runs = archive.jobs(commit), {run.id: run for run in archive.runs if run.commit == commit}
    first = {(job.run, job.name): job for job in reversed(jobs) if job.state is JobState.FAILED and job.workflow}
    found = []
    for attempt in dict.fromkeys((job.run, job.attempt) for job in first.values()):
        run = runs.get(attempt[0]) or next(iter(runs.values()))  # a downstream pipeline has an id of its own
        failed = tuple(job for job in first.values() if (job.run, job.attempt) == attempt)
        ends = [job.finished for job in jobs if (job.run, job.attempt) == attempt and job.finished]
        found.append(FailedAttempt(run, failed, max(ends, default=run.created)))
    return found


def is_same_check(one: CiJob, other: CiJob) -> bool:
    # Gitea has a word of its own for a pull request's later pushes.
    events = {job.event.removesuffix("_sync") for job in (one, other)}
    return (one.name, one.workflow) == (other.name, other.workflow) and len(events) == 1
