"""A pull request's History, rebuilt from CI's runs and people's comments for a machine that kept no ledger."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from ci_resolver.diagnosis.jobs.ended import failed_job
from ci_resolver.domain.approvals import Answer, History
from ci_resolver.domain.change import Change
from ci_resolver.domain.diagnosis import Symptom
from ci_resolver.domain.evidence import CiDetails
from ci_resolver.domain.findings import Level
from ci_resolver.domain.forge import CiJob, JobState, PullRequest, Ticket
from ci_resolver.forges.protocol import Forge
from ci_resolver.sources.hosted.answers import Answers
from ci_resolver.sources.hosted.marks import keys_in
from ci_resolver.sources.hosted.mirror import Mirror
from ci_resolver.workspace.delivery import CHECKS_TRAILER

_MOST_COMMITS = 20
_MOST_LOGS = 10


@dataclass
class Past:
    forge: Forge
    pull: PullRequest
    mirror: Mirror
    change: Change
    people: Answers
    answers: Mapping[str, Answer]  # those on the pull request, and those given to the service
    files_issues: bool
    may_have_issues: bool  # else the repository's issues are not read

    def note(self, on_base: CiJob) -> None:
        self.may_have_issues |= on_base.state is JobState.FAILED

    def completed(self, past: History) -> History:
        red = list(self._once_red)
        tests = {**past.red_tests, "": tuple(each.test for each in red if each.test)}
        paths = {frame.path for each in red for frame in (each.location, *each.frames) if frame}
        return replace(
            past,
            answers={**(self.answers_on_issues if self.may_have_issues else {}), **self.answers},
            red_tests=tests,
            red_paths=past.red_paths
            | {path for path in self.change.paths if any(each.endswith(path) for each in paths)},
            attempts_pushed=self._pushed,
            review=self._review,
            open_issues=frozenset(self._issues if self.may_have_issues else ()),
            files_issues=self.files_issues,
        )

    @cached_property
    def _issues(self) -> dict[str, Ticket]:
        return {key: each for each in self.forge.tickets("ci-resolver") for key in keys_in(each.body)}

    @cached_property
    def answers_on_issues(self) -> dict[str, Answer]:
        """A waiver or a quarantine holds for every Change, so it can be given on the failure's issue."""
        issues = dict.fromkeys(each for each in self._issues.values() if each.comments)
        return self.people.given_in(comment for each in issues for comment in self.forge.comments(each))

    @cached_property
    def _review(self) -> Answer | None:
        has_use = self.change.findings or self.change.agent_edits
        return self.people.review_of(self.mirror, self.change.base) if has_use else None

    @cached_property
    def _commits(self) -> list[str]:
        return self.mirror.git.text("rev-list", f"-{_MOST_COMMITS}", f"{self.change.base}..{self.change.head}").split()

    @cached_property
    def _pushed(self) -> tuple[str, ...]:
        messages = self.mirror.git.text("rev-list", "--format=%B", f"{self.change.base}..{self.change.head}").split(
            "\n"
        )
        return tuple(word for line in messages if line.startswith(CHECKS_TRAILER) for word in line.split()[1:])

    @cached_property
    def _once_red(self) -> list[Symptom]:
        """Read only where it matters: an edit that is harmless unless its test was failing."""
        if not any(finding.level is Level.REVIEW for finding in self.change.findings):
            return []
        jobs = islice(self._earlier_failures(), _MOST_LOGS)
        logs = (self.forge.output(job, artifacts=False).log or b"" for job in jobs)
        return [each for log in logs for each in failed_job(log, (), CiDetails(), ())[0].symptoms]

    def _earlier_failures(self) -> Iterator[CiJob]:
        # A force-push takes commits out of the history, and leaves their runs.
        began = self.mirror.committed(self.change.base)
        runs = self.forge.runs(None, began, only_failed=True)
        red = [run.commit for run in runs if run.commit in self._commits or run.branch == self.pull.head_branch]
        for commit in dict.fromkeys([*red, *self._commits[1:3]]):
            failed = (job for job in self.forge.jobs(commit) if job.state is JobState.FAILED and job.workflow)
            yield from {job.name.partition(" (")[0]: job for job in failed}.values()
