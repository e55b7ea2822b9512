"""A forge's past: its records as they stand today, and a read-only Host that shows them as they stood at a moment."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import NoReturn

from ci_resolver.domain.hosting import (
    Address,
    Approval,
    CiJob,
    CiRun,
    Comment,
    HostKind,
    JobOutput,
    JobState,
    PullRequest,
    Ticket,
    User,
)
from ci_resolver.forges.hosted.mirror import Mirror
from ci_resolver.hosts.protocol import Host
from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.git import Git, GitError

MOST_RUNS = 1000
NEARBY = timedelta(days=2)  # how far before a failure the loop looks for the same one
_MOST_PULLS = 100
_MOST_NEIGHBOURS = 12
_MOST_ANCESTORS = 200


class _Mirror(Mirror):
    def recovers(self, commit: str) -> bool:
        """A server may still hand out a commit that no ref names."""
        if commit.isalnum() and self.git.commit_id(commit) is None:
            with suppress(GitError):
                self._download([commit])
        return self.git.commit_id(commit) is not None


def _mirror_of(host: Host, home: Path, nearby: Checkout | None) -> _Mirror:
    plain = Mirror.of(host, home, nearby)
    return _Mirror(plain.checkout, host, plain.is_the_users)


class Archive:
    """Asks the server each thing once."""

    def __init__(self, host: Host, home: Path, nearby: Checkout | None, since: datetime) -> None:
        self.host, self.default_branch = host, host.default_branch()
        self.runs = host.runs(None, since - NEARBY, limit=MOST_RUNS)  # the newest first
        self.mirror = _mirror_of(host, home, nearby)
        self.git, self.has = self.mirror.git, cache(self.mirror.recovers)
        self.jobs, self.pull_of, self.merged_by = cache(self._jobs), cache(self._pull_of), cache(host.merged_by)
        self.tip = cache(lambda branch: self.mirror.fetch(f"refs/heads/{branch}")[0])

    def is_on_default_branch(self, run: CiRun) -> bool:
        return run.branch == self.default_branch and not run.for_change

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.git.maybe("merge-base", "--is-ancestor", ancestor, commit) is not None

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
        jobs = self.host.jobs(commit)
        if self.host.address.kind is HostKind.GITLAB:  # it files a merged result's pipeline under a temporary commit
            listed = {job.run for job in jobs}
            for run in [each for each in reversed(self.runs) if each.commit == commit and each.id not in listed]:
                jobs += self.host.jobs_at(replace(self.host.address, run=run.id, job=None))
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
        return self.host.open_pull_requests()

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


class HostThen:
    """The server when an attempt ended. Its git remote is an empty folder that is given the refs of that moment."""

    def __init__(self, archive: Archive, attempt: FailedAttempt, base: str, folder: Path) -> None:
        self._archive, self._host, self._attempt, self._moment = archive, archive.host, attempt, attempt.ended
        self._remote, run = Git(folder), attempt.run
        self._remote.raw("init", "--quiet", "--bare", "--template=")
        (folder / "objects" / "info" / "alternates").write_bytes(bytes(archive.git.git_path("objects")) + b"\n")
        self._remote.raw("update-ref", f"refs/heads/{archive.base_branch(run)}", base)
        nameless = PullRequest(0, run.url, "", "", User(""), True, False, "", run.commit, "", "", False)
        # As a fork's, it is read only through `fetch_ref`, and nothing is pushed to it.
        self.pull = replace(self._as_it_was(archive.pull_of(run) or nameless, run), is_fork=True)

    @property
    def address(self) -> Address:
        return self._host.address

    def git_remote(self) -> tuple[str, str | None]:
        return str(self._remote.folder), None

    def is_us(self, user: User) -> bool:
        return self._host.is_us(user)

    def can_write(self, user: User) -> bool:
        return self._host.can_write(user)

    def default_branch(self) -> str:
        return self._archive.default_branch

    def open_pull_requests(self, branch: str | None = None, owner: str | None = None) -> list[PullRequest]:
        """Those that CI had lately run for, each at the head that it had."""
        archive, found = self._archive, {self.pull.number: self.pull}
        recent = (run for run in self._runs_since(self._moment - NEARBY) if not archive.is_on_default_branch(run))
        for run in islice(recent, _MOST_NEIGHBOURS):
            if (pull := archive.pull_of(run)) and pull.number not in found and archive.has(run.commit):
                found[pull.number] = self._as_it_was(pull, run)
        return [each for each in found.values() if branch in (None, each.head_branch)]

    def merged_by(self, commit: str) -> PullRequest | None:
        pull = self._archive.merged_by(commit)
        return pull if pull and pull.number != self.pull.number else None

    def required(self, branch: str) -> tuple[str, ...]:
        return ()  # a server keeps only today's

    def jobs(self, commit: str, pull: PullRequest | None = None) -> list[CiJob]:
        jobs = self._archive.jobs(commit)
        # Clocks count whole seconds, so a quick rerun is known by its place, too.
        failed = [job for job in self._attempt.jobs if job in jobs]
        later = [job for each in failed for job in jobs[jobs.index(each) + 1 :] if is_same_check(job, each)]
        ended = (job for job in jobs if job in failed or (job.finished and job.finished <= self._moment))
        return [job for job in ended if job not in later]

    def output(self, job: CiJob, *, artifacts: bool = True) -> JobOutput:
        return self._host.output(job, artifacts=artifacts)

    def runs(self, branch: str | None, since: datetime, *, only_failed: bool = False, limit: int = 100) -> list[CiRun]:
        runs = self._runs_since(min(since, self._moment - NEARBY))  # callers count back from today
        on_branch = (run for run in runs if branch is None or (run.branch == branch and not run.for_change))
        then = map(self._before_its_reruns, on_branch)
        return list(islice((run for run in then if not only_failed or run.state is JobState.FAILED), limit))

    def approvals(self, pull: PullRequest) -> list[Approval]:
        return [each for each in self._host.approvals(pull) if each.at <= self._moment] if pull.number else []

    def comments(self, on: PullRequest | Ticket) -> list[Comment]:
        return [each for each in self._host.comments(on) if each.created <= self._moment] if on.number else []

    def tickets(self, label: str | None = None, *, closed_too: bool = False) -> list[Ticket]:
        tickets = self._host.tickets(label, closed_too=closed_too)
        return [each for each in tickets if each.created and each.created <= self._moment]

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise RuntimeError("a replay writes nothing, and reads nothing that is known only as it stands today")

    rerun = set_status = add_comment = edit_comment = add_labels = open_ticket = set_open = _refuse
    pull_request = jobs_at = ticket = _refuse

    def _runs_since(self, since: datetime) -> Sequence[CiRun]:
        own = self._attempt.run
        return [run for run in self._archive.runs if run == own or since <= run.created <= self._moment]

    def _before_its_reruns(self, run: CiRun) -> CiRun:
        if run.attempts == 1 and run != self._attempt.run:
            return run
        states = {job.name: job.state for job in self.jobs(run.commit) if job.run == run.id}.values()
        state = JobState.FAILED if JobState.FAILED in states else JobState.PASSED if states else JobState.PENDING
        return replace(run, state=state, attempts=1)

    def _as_it_was(self, pull: PullRequest, run: CiRun) -> PullRequest:
        ref, base = f"refs/replayed/{run.commit}", self._archive.base_branch(run)
        self._remote.raw("update-ref", ref, run.commit)
        return replace(
            pull, is_open=True, is_merged=False, head=run.commit, base_branch=base, fetch_ref=ref, has_conflicts=None
        )
