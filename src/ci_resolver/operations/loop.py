"""The loop: load the facts from the ledger, ask policy what is next, do it, record it."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Protocol

from ci_resolver.domain.approvals import History
from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.errors import SupersededError
from ci_resolver.domain.evidence import Evidence, Observation, Pending, Purpose, Run, Side, Unavailable
from ci_resolver.domain.fixes import Entry, Proposal
from ci_resolver.domain.resolution import Conclusion, Resolution, State
from ci_resolver.forges.patience import Patience
from ci_resolver.forges.protocol import Forge
from ci_resolver.ledger.past import past_of
from ci_resolver.ledger.store import Ledger, new_id
from ci_resolver.operations.observing import examine
from ci_resolver.policy.attempting import Order
from ci_resolver.policy.next_action import Apply, Deliver, next_action
from ci_resolver.policy.reuse import not_erased_by, reusable, why_again
from ci_resolver.policy.work import Work
from ci_resolver.redaction import redact

LONGEST_WAIT = 6 * 3600.0  # for one run; no hosted CI job lasts longer


class Hands(Protocol):
    def carry_out(self, order: Order, work: Work) -> tuple[Entry, str]:
        """The entry to record, and the transcript to keep with it."""

    def has(self, commit: str) -> bool: ...


@dataclass(frozen=True)
class Loop:
    ledger: Ledger
    forge: Forge
    crew: Hands | None = None  # needed where the plan has recipes or agents
    apply: bool = False
    progress: Callable[[str], None] = lambda _: None
    longest_wait: float = LONGEST_WAIT
    reuse: bool = True
    patience: Patience = field(default_factory=Patience)
    _pasts: dict[str, History] = field(default_factory=dict)  # only one resolution of a Change runs at a time

    def begin(self) -> str:
        subject = self.forge.subject()
        return self.ledger.begin(subject.change, subject.plan, subject.inputs)

    def run(self) -> Resolution:
        resolution_id = self.begin()
        for _ in self.steps(resolution_id):
            pass
        return self.ledger.load(resolution_id)

    def steps(self, resolution_id: str) -> Iterator[None]:
        """Yields between one step and the next."""
        while (state := self.step(resolution_id)) is State.RUNNING or isinstance(state, Pending):
            if isinstance(state, Pending):
                self.patience.pause(state.retry_after)
            yield

    def step(self, resolution_id: str) -> State | Pending:
        """Needs nothing from earlier calls, so resuming is just calling it again."""
        resolution = self.ledger.load(resolution_id)
        if resolution.state is not State.RUNNING:
            return resolution.state
        if resolution_id not in self._pasts:
            self._pasts[resolution_id] = self._past_of(resolution)
        work = Work(resolution, self.forge.history(self._pasts[resolution_id]))
        try:
            return self._act(work)
        except SupersededError:
            self.ledger.supersede(resolution_id)
            return State.SUPERSEDED

    def _act(self, work: Work) -> State | Pending:
        resolution, resolution_id = work.resolution, work.resolution.id
        match next_action(work, datetime.now(UTC), apply=self.apply):
            case list(runs):
                return self._observe(work, runs)
            case Pending() as backoff:
                self.progress(f"Waiting {backoff.retry_after:.0f} s before a rerun")
                return backoff
            case Order() as order:
                self._attempt(work, order)
            case Entry() as entry:
                self.ledger.record_entry(resolution, entry if entry.reused else _stamped(entry))
            case Deliver(proposals):
                self.ledger.record_fix(resolution_id, self.forge.deliver(proposals))
            case Apply(fix):
                self.ledger.record_fix(resolution_id, self.forge.apply(fix))
            case Conclusion() as conclusion:
                self.ledger.finish(resolution, self.forge.publish(resolution, conclusion))
                return State.FINISHED
        return State.RUNNING

    def _past_of(self, resolution: Resolution) -> History:
        """Git collects commits that no branch names, and a proposal without its commit has to be made again."""
        past = past_of(self.ledger.engine, resolution)
        entries = (replace(entry, key="") if self._is_lost(entry) else entry for entry in past.entries)
        return replace(past, entries=tuple(entries))

    def _is_lost(self, entry: Entry) -> bool:
        commits = entry.commits if isinstance(entry, Proposal) and entry.key else ()
        return any(self.crew and not self.crew.has(commit) for commit in commits)

    def _attempt(self, work: Work, order: Order) -> None:
        assert self.crew is not None
        self.progress(order.doing)
        started = time.monotonic()
        entry, transcript = self.crew.carry_out(order, work)
        # A recipe that did nothing costs nothing, and its tool may be there next time.
        is_worth_keeping = not isinstance(entry, Proposal) or entry.by_agent or entry.patch
        entry = replace(entry, key=order.key if is_worth_keeping else "", seconds=round(time.monotonic() - started, 3))
        log = transcript + (f"\n{entry.diff}" if isinstance(entry, Proposal) else "")
        self.ledger.record_entry(work.resolution, _stamped(entry), log.lstrip("\n").encode(errors="replace"))

    def _observe(self, work: Work, runs: list[Run]) -> State | Pending:
        found: list[tuple[Evidence, bytes]] = []
        for run in runs:
            answer = self._reused(work, run) or self._asked(work, run, is_first=run is runs[0])
            if isinstance(answer, Pending):
                return answer
            found += answer
        self.ledger.record_evidence(work.resolution.id, found)
        return State.RUNNING

    def _reused(self, work: Work, run: Run) -> list[tuple[Evidence, bytes]]:
        inputs = self.forge.inputs(run) if run.reusable and self.reuse else None
        earlier = self.ledger.runs_on(work.change.repository, inputs.digest) if inputs else ()
        found = reusable(run, work.change.base, earlier)
        return [(replace(found, at=datetime.now(UTC)), b"")] if found else []

    def _asked(self, work: Work, run: Run, *, is_first: bool) -> list[tuple[Evidence, bytes]] | Pending:
        check, change = work.resolution.plan.check(run.check), work.change
        wait = f"evidence {len(work.resolution.evidence)} of {work.resolution.id}"
        if is_first and wait not in self.patience.since:
            self.progress(f"{'Reading' if check.on_ci else 'Running'} {run.check} {run.reason}")
        answer = self.forge.observe(run)
        if isinstance(answer, Pending):
            if self.patience.waited(wait) < self.longest_wait:
                return answer
            answer = Unavailable(f"{run.check} did not report within {self.longest_wait:g} s")
        if isinstance(answer, Observation):
            evidence, log = examine(new_id(), run, check, answer, self.forge.subject().rules)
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
        changes = self.forge.changes(run, previous.run.commit) if previous else ()
        return why_again(previous, evidence.inputs, work.change.base, changes)


def _stamped(entry: Entry) -> Entry:
    return replace(entry, id=new_id(), at=datetime.now(UTC))
