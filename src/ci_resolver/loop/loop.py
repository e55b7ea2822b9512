"""The loop: load the facts from the ledger, ask policy what is next, do it, record it."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import UTC, datetime

from ci_resolver.domain.approvals import History
from ci_resolver.domain.errors import SupersededError
from ci_resolver.domain.evidence import Pending
from ci_resolver.domain.fixes import Entry, Proposal
from ci_resolver.domain.resolution import Conclusion, Resolution, State
from ci_resolver.ledger.past import past_of
from ci_resolver.ledger.store import Ledger, new_id
from ci_resolver.loop.act import Executor
from ci_resolver.loop.observe import Observer, Together
from ci_resolver.policy.fixes.attempting import Order
from ci_resolver.policy.next_action import Action, Apply, Deliver, next_action
from ci_resolver.policy.work import Attribute, Work, by_experiments
from ci_resolver.sources.protocol import Source
from ci_resolver.sources.waiting import Waiter

LONGEST_WAIT = 6 * 3600.0  # for one run; no hosted CI job lasts longer


@dataclass(frozen=True)
class Loop:
    ledger: Ledger
    source: Source
    executor: Executor | None = None  # needed where the plan has recipes or agents
    _: KW_ONLY
    attribute: Attribute = by_experiments
    decide: Callable[[Work, datetime], Action] = next_action
    progress: Callable[[str], None] = lambda _: None
    longest_wait: float = LONGEST_WAIT
    reuse: bool = True
    together: Together | None = None
    waiter: Waiter = field(default_factory=Waiter)
    _pasts: dict[str, History] = field(default_factory=dict)  # only one resolution of a Change runs at a time

    def begin(self) -> str:
        subject = self.source.subject()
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
                self.waiter.pause(state.retry_after)
            yield

    def step(self, resolution_id: str) -> State | Pending:
        """Needs nothing from earlier calls, so resuming is just calling it again."""
        resolution = self.ledger.load(resolution_id)
        if resolution.state is not State.RUNNING:
            return resolution.state
        if resolution_id not in self._pasts:
            self._pasts[resolution_id] = self._past_of(resolution)
        work = Work(resolution, self.source.history(self._pasts[resolution_id]), self.attribute)
        try:
            return self._take(self.decide(work, datetime.now(UTC)), work)
        except SupersededError:
            self.ledger.supersede(resolution_id)
            return State.SUPERSEDED

    def _take(self, action: Action, work: Work) -> State | Pending:
        """The cases stand in the order in which a failure meets them."""
        resolution = work.resolution
        match action:
            # Observe and diagnose. Policy asks for more runs until it can attribute each failure.
            case list(runs):
                observer = Observer(
                    self.ledger, self.source, self.waiter, self.longest_wait, self.reuse, self.progress, self.together
                )
                with closing(observer.observe(work, runs)) as observed:
                    for found in observed:
                        if isinstance(found, Pending):
                            return found
                        self.ledger.record_evidence(resolution.id, found)
            case Pending() as backoff:
                self.progress(f"Waiting {backoff.retry_after:.0f} s before a rerun")
                return backoff
            # Act and guard: a recipe or an agent proposes a fix, which is held to its limits.
            case Order() as order:
                self._act(order, work)
            # Verify: policy has had the checks run on the proposal, and this entry is what it found.
            case Entry() as entry:
                self.ledger.record_entry(resolution, entry if entry.reused else _stamped(entry))
            case Deliver(proposals):
                self.ledger.record_fix(resolution.id, self.source.deliver(proposals))
            case Apply(fix):
                self.ledger.record_fix(resolution.id, self.source.apply(fix))
            # Gate and report.
            case Conclusion() as conclusion:
                self.ledger.finish(resolution, self.source.publish(resolution, conclusion))
                return State.FINISHED
        return State.RUNNING

    def _act(self, order: Order, work: Work) -> None:
        assert self.executor is not None
        self.progress(order.doing)
        started = time.monotonic()
        entry, transcript = self.executor.carry_out(order, work)
        # A recipe that did nothing costs nothing, and its tool may be there next time.
        is_worth_keeping = not isinstance(entry, Proposal) or entry.by_agent or entry.patch
        entry = replace(entry, key=order.key if is_worth_keeping else "", seconds=round(time.monotonic() - started, 3))
        log = transcript + (f"\n{entry.diff}" if isinstance(entry, Proposal) else "")
        self.ledger.record_entry(work.resolution, _stamped(entry), log.lstrip("\n").encode(errors="replace"))

    def _past_of(self, resolution: Resolution) -> History:
        """Git collects commits that no branch names, and a proposal without its commit has to be made again."""
        past = past_of(self.ledger.engine, resolution)
        entries = (replace(entry, key="") if self._is_lost(entry) else entry for entry in past.entries)
        return replace(past, entries=tuple(entries))

    def _is_lost(self, entry: Entry) -> bool:
        commits = entry.commits if isinstance(entry, Proposal) and entry.key else ()
        return any(self.executor and not self.executor.has(commit) for commit in commits)


def _stamped(entry: Entry) -> Entry:
    return replace(entry, id=new_id(), at=datetime.now(UTC))
