"""The one question that the loop asks: given the facts so far, what now?"""

from dataclasses import dataclass
from datetime import datetime

from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.evidence import Pending, Run
from ci_resolver.domain.fixes import Entry, Fix, Proposal
from ci_resolver.domain.policy import Owner
from ci_resolver.domain.resolution import Conclusion
from ci_resolver.policy.attempting import Order, next_attempt
from ci_resolver.policy.blame import blame
from ci_resolver.policy.conclusion import conclude
from ci_resolver.policy.experiments import next_experiment, required_run
from ci_resolver.policy.proof import next_proof_run
from ci_resolver.policy.reruns import next_retry
from ci_resolver.policy.work import Work


@dataclass(frozen=True)
class Deliver:
    proposals: tuple[Proposal, ...]  # each made on the one before


@dataclass(frozen=True)
class Apply:
    fix: Fix


Action = Run | Pending | Order | Entry | Deliver | Apply | Conclusion


def next_action(work: Work, now: datetime, *, apply: bool = False) -> Action:
    fix = work.resolution.fix
    if fix is None:
        if action := _next_run(work, now) or next_attempt(work):
            return action
        if work.accepted:
            return Deliver(tuple(work.accepted))
    elif apply and not fix.applied and not fix.refusal:
        return Apply(fix)
    return conclude(work)


def _next_run(work: Work, now: datetime) -> Run | Pending | None:
    latest = work.history.latest
    failed_before = {name for name, item in latest.items() if item.outcome is Outcome.FAILED}
    for trials in sorted(work.checks, key=lambda trials: trials.check.name not in failed_before):
        if run := required_run(trials, latest.get(trials.check.name)):
            return run
    if retry := next(filter(None, (next_retry(trials, work, now) for trials in work.checks)), None):
        return retry
    if run := next(filter(None, map(next_experiment, work.checks)), None):
        return run
    return _next_probe(work) or next(filter(None, map(next_proof_run, work.checks)), None)


def _next_probe(work: Work) -> Run | None:
    """Only these runs give way to the time limit. The others decide the gate."""
    cases = [case for trials in work.required for case in trials.cases] if work.seconds_left > 0 else []
    blamed = (blame(case) for case in cases if work.attribution(case).owner is Owner.CODE)
    return next((found for found in blamed if isinstance(found, Run)), None)
