"""Observe: getting the evidence that policy asks for, from an earlier run on equal inputs or from the source."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.evidence import Evidence, Observation, Pending, Purpose, Run, Side, Unavailable
from ci_resolver.ledger.store import Ledger, new_id
from ci_resolver.loop.diagnose import examine
from ci_resolver.policy.evidence.reuse import not_erased_by, reusable, why_again
from ci_resolver.policy.gate.memory import unexplained
from ci_resolver.policy.work import Work
from ci_resolver.redaction import redact
from ci_resolver.sources.protocol import Source
from ci_resolver.sources.waiting import Waiter


@dataclass(frozen=True)
class Observer:
    ledger: Ledger
    source: Source
    waiter: Waiter
    longest_wait: float
    reuse: bool
    progress: Callable[[str], None]

    def observe(self, work: Work, runs: list[Run]) -> list[tuple[Evidence, bytes]] | Pending:
        """The evidence of each run with its log, once all of them have ended."""
        found: list[tuple[Evidence, bytes]] = []
        for run in runs:
            answer = self._reused(work, run) or self._asked(work, run, is_first=run is runs[0])
            if isinstance(answer, Pending):
                return answer
            logs = {red.evidence.id: red.log for red in work.history.red_runs}
            found += [*answer, *((each, logs[each.id]) for each in self._remembered(work, answer))]
        return found

    def _remembered(self, work: Work, answer: list[tuple[Evidence, bytes]]) -> list[Evidence]:
        """Failures of earlier pushes that this run does not show, though nothing since could have mended them."""
        evidence = answer[0][0]
        run, check = evidence.run, work.resolution.plan.check_for(evidence.run)
        if run.side is not Side.HEAD or not evidence.steps or run.number != max(1, check.ci_attempts or 0):
            return []
        known = {item.id for item in (*work.resolution.evidence, *(item for item, _ in answer))}
        return not_erased_by(evidence, [item for item in unexplained(check, work.history) if item.id not in known])

    def _reused(self, work: Work, run: Run) -> list[tuple[Evidence, bytes]]:
        inputs = self.source.inputs(run) if run.reusable and self.reuse else None
        earlier = self.ledger.runs_on(work.change.repository, inputs.digest) if inputs else ()
        found = reusable(run, work.change.base, earlier)
        return [(replace(found, at=datetime.now(UTC)), b"")] if found else []

    def _asked(self, work: Work, run: Run, *, is_first: bool) -> list[tuple[Evidence, bytes]] | Pending:
        check, change = work.resolution.plan.check_for(run), work.change
        wait = f"evidence {len(work.resolution.evidence)} of {work.resolution.id}"
        if is_first and wait not in self.waiter.since:
            self.progress(f"{'Reading' if check.on_ci else 'Running'} {run.check} {run.reason}")
        answer = self.source.observe(run)
        if isinstance(answer, Pending):
            if self.waiter.waited(wait) < self.longest_wait:
                return answer
            answer = Unavailable(f"{run.check} did not report within {self.longest_wait:g} s")
        if isinstance(answer, Observation):
            evidence, log = examine(new_id(), run, check, answer, self.source.subject().rules)
        else:
            evidence, log = Evidence(new_id(), run, run.commit, Outcome.UNKNOWN, problem=redact(answer.reason)), b""
        evidence = replace(evidence, at=datetime.now(UTC), made_in=work.resolution.id, base=change.base)
        if run.only and evidence.steps:
            self.progress(f"The tests that failed in {run.check} have now {evidence.outcome}")
        if run.purpose is not Purpose.REQUIRED or check.on_ci or not evidence.steps:
            return [(evidence, log)]
        kept = not_erased_by(evidence, self.ledger.runs_on(change.repository, evidence.inputs.digest))
        return [(replace(evidence, why="" if run.retry else self._why(work, evidence)), log), *((k, b"") for k in kept)]

    def _why(self, work: Work, evidence: Evidence) -> str:
        run, previous = evidence.run, work.history.latest.get(evidence.run.check)
        if run.side is Side.FIX:
            trials = next(trials for trials in work.checks if trials.check.name == run.check)
            previous = trials.on(Side.HEAD)[0].evidence
        if not self.reuse:
            return "--fresh asks for it"
        changes = self.source.changes(run, previous.run.commit) if previous else ()
        return why_again(previous, evidence.inputs, work.change.base, changes)
