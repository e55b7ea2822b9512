"""The loop: load the facts from the ledger, ask policy what is next, do it, record it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.evidence import Evidence, Observation, Pending, Run, Side, Unavailable
from ci_resolver.domain.resolution import Conclusion, Resolution, State
from ci_resolver.forges.protocol import Forge
from ci_resolver.ledger.store import Ledger, new_id
from ci_resolver.operations.observing import examine
from ci_resolver.policy.next_action import Deliver, Propose, next_action, outlives_a_pass
from ci_resolver.recipes.applying import propose
from ci_resolver.recipes.catalogue import RECIPES
from ci_resolver.redaction import redact
from ci_resolver.workspace.workshop import Workshop

LONGEST_WAIT = 6 * 3600.0  # for one run; no hosted CI job lasts longer


@dataclass(frozen=True)
class Loop:
    ledger: Ledger
    forge: Forge
    workshop: Workshop | None = None  # without one, no recipe can run
    apply: bool = False
    progress: Callable[[str], None] = lambda _: None
    longest_wait: float = LONGEST_WAIT

    def begin(self) -> str:
        subject = self.forge.subject()
        return self.ledger.begin(subject.change, subject.plan, subject.inputs)

    def run(self) -> Resolution:
        resolution_id, waited = self.begin(), 0.0
        while (state := self.step(resolution_id, waited)) is State.RUNNING or isinstance(state, Pending):
            if isinstance(state, Pending):
                time.sleep(state.retry_after)
            waited = waited + state.retry_after if isinstance(state, Pending) else 0.0
        return self.ledger.load(resolution_id)

    def step(self, resolution_id: str, waited: float = 0.0) -> State | Pending:
        """Keeps nothing between calls, so resuming is just calling it again."""
        resolution = self.ledger.load(resolution_id)
        if resolution.state is not State.RUNNING:
            return resolution.state
        match next_action(resolution, RECIPES if self.workshop else (), self.forge.history()):
            case Run() as run:
                return self._observe(resolution, run, waited)
            case Propose(orders):
                assert self.workshop is not None
                self.progress(f"Applying {', '.join(order.recipe for order in orders)}")
                proposal = propose(self.workshop, resolution.change.head, orders, RECIPES)
                self.ledger.record_proposal(resolution_id, proposal)
            case Deliver(proposal):
                self.ledger.record_fix(resolution_id, self.forge.deliver(proposal, apply=self.apply))
            case Conclusion() as conclusion:
                filed = self.forge.publish(resolution, conclusion.issues)
                self.ledger.finish(resolution, replace(conclusion, issues=filed))
                return State.FINISHED
        return State.RUNNING

    def _observe(self, resolution: Resolution, run: Run, waited: float) -> State | Pending:
        if not waited:
            self.progress(f"Running {run.check} {run.reason}")
        answer = self.forge.observe(run)
        if isinstance(answer, Pending):
            if waited < self.longest_wait:
                return answer
            answer = Unavailable(f"{run.check} did not report within {self.longest_wait:g} s")
        if isinstance(answer, Observation):
            evidence, log = examine(new_id(), run, resolution.plan.check(run.check), answer, self.forge.subject().rules)
        else:
            evidence, log = Evidence(new_id(), run, run.commit, Outcome.UNKNOWN, problem=redact(answer.reason)), b""
        self.ledger.record_evidence(resolution.id, evidence, log, self._not_erased_by(evidence, resolution))
        return State.RUNNING

    def _not_erased_by(self, evidence: Evidence, resolution: Resolution) -> Sequence[Evidence]:
        run = evidence.run
        is_first = not any(earlier.run.check == run.check for earlier in resolution.evidence)
        if not (is_first and run.side is Side.HEAD and evidence.outcome is Outcome.PASSED):
            return ()
        return [earlier for earlier in self.forge.earlier_failures(evidence.inputs) if outlives_a_pass(earlier)][:1]
