"""The rerun recipe, and following the newest run in place of a stale one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from fnmatch import fnmatchcase

from ci_resolver.domain.diagnosis import FailureClass, Outcome
from ci_resolver.domain.evidence import Pending, Purpose, Retry, Run, Side
from ci_resolver.domain.fixes import Attempt, AttemptKind, AttemptOutcome
from ci_resolver.domain.policy import Owner, Remedy
from ci_resolver.policy.evidence.cases import Trials
from ci_resolver.policy.fixes.table import Row, row_for
from ci_resolver.policy.work import Work
from ci_resolver.project.ci.deployments import DEPLOYS


def next_retry(trials: Trials, work: Work, now: datetime) -> Run | Pending | None:
    name, head = trials.check.name, work.change.head
    if not trials.cases or trials.check.optional or any(trial.is_missing for trial in trials.retries):
        return None
    rows = _rows(trials, work)
    again = Run(name, Side.HEAD, head, Purpose.REQUIRED, number=trials.attempts + 1)
    if all(Remedy.RECONCILE in row.actions for row in rows):
        followed = trials.attempts - (trials.check.ci_attempts or 1)
        # Beside a failure of its own, a cancelled job is that failure's doing, and has no successor.
        is_alone = all(
            case.symptom.failure_class is FailureClass.STALE for each in work.required for case in each.cases
        )
        run = replace(again, reason="from its newest run, in place of a stale one", retry=Retry.NEWEST)
        return run if is_alone and followed < min(row.budget for row in rows) else None
    if not work.policy.rerun.enabled or why_no_rerun(trials, work):
        return None
    made, failed_at = _reruns(trials, work), trials.on(Side.HEAD)[-1].evidence.at or now
    wait = (failed_at + timedelta(seconds=work.policy.rerun.backoff * 2**made) - now).total_seconds()
    run = replace(again, reason="again, as its failure was retryable", retry=Retry.RERUN)
    return Pending(wait) if wait > 0 else run


def why_no_rerun(trials: Trials, work: Work) -> str | None:
    check, rules, rows = trials.check, work.policy.rerun, _rows(trials, work)
    steps = [step for trial in trials.on(Side.HEAD) for step in trial.evidence.steps]
    if any(case.symptom.test or case.symptom.failure_class is FailureClass.TEST for case in trials.cases) or any(
        step.diagnosis.counts and step.diagnosis.counts.failed for step in steps
    ):
        return "a test failed in it"
    if not all(case.symptom.retryable for case in trials.cases) or not all(Remedy.RERUN in r.actions for r in rows):
        return "policy reruns no such failure"
    wording = " ".join([check.name, *(step.run for step in check.all_steps)])
    if check.feeds_deployment or re.search(DEPLOYS, wording) or any(fnmatchcase(check.name, n) for n in rules.never):
        return "it deploys, applies or destroys something, or leads to a job that does"
    causes = _causes(trials)
    alike = sum(bool(causes & _causes(other)) for other in work.checks)
    if alike >= rules.outage:
        return f"{alike} checks fail alike, which points to an outage"
    if refused := next((trial.evidence.problem for trial in trials.retries if trial.is_missing), None):
        return refused
    budget = min(rules.budget, *(row.budget for row in rows))
    if _reruns(trials, work) >= budget:
        return f"its budget of {budget} on this commit is spent"
    return "the resolution's time is up" if work.seconds_left <= 0 else None


def rerun_attempts(trials: Trials) -> Iterator[Attempt]:
    for item in (trial.evidence for trial in trials.retries if trial.evidence.run.retry is Retry.RERUN):
        outcome = AttemptOutcome.VERIFIED if item.outcome is Outcome.PASSED else AttemptOutcome.FAILED
        detail = f"{trials.check.name}: {item.problem or item.outcome}"
        yield Attempt(AttemptKind.RERUN, "rerun", outcome, detail, id=item.id)


def _rows(trials: Trials, work: Work) -> list[Row]:
    """Asked before any experiment, when only the class is known."""
    return [row_for(Owner.ENVIRONMENT, case.symptom.failure_class, work.policy) for case in trials.cases]


def _causes(trials: Trials) -> set[str]:
    all_trials = (*trials.replaced, *trials.on(Side.HEAD))
    return {found[0].rule for trial in all_trials for found in trial.symptoms.values()}


def _reruns(trials: Trials, work: Work) -> int:
    if trials.check.on_ci:  # whoever started them
        return trials.attempts - 1
    here = sum(trial.evidence.run.retry is Retry.RERUN for trial in trials.retries)
    return here + work.history.reruns.get(trials.check.name, 0)
