"""Putting the evidence into words: failures, attempts, gate and verdict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ci_resolver.domain.approvals import History
from ci_resolver.domain.checks import UncheckedJob
from ci_resolver.domain.diagnosis import FailureClass, LogLine, Symptom
from ci_resolver.domain.digests import digest
from ci_resolver.domain.evidence import Side
from ci_resolver.domain.fixes import Attempt, AttemptOutcome
from ci_resolver.domain.resolution import Conclusion, Failure, Owner, Resolution
from ci_resolver.policy.approvals import judge_finding, waiver_of
from ci_resolver.policy.attribution import attribute
from ci_resolver.policy.blame import Blame, blame
from ci_resolver.policy.cases import Case, Trials
from ci_resolver.policy.coverage import cannot_run_here, unproven
from ci_resolver.policy.defects import reproduce, write_defect
from ci_resolver.policy.fixing import judge
from ci_resolver.policy.gate import gate_for, verdict_for
from ci_resolver.policy.handoffs import attention_for, issues_for
from ci_resolver.policy.proof import prove
from ci_resolver.policy.table import Remedy, row_for

_SHELL_PREFIX = re.compile(r"^\S*sh: (line )?\d+: ")
_ASK_DOCTOR = "Run `ci-resolver doctor` to see what is missing."


def conclude(resolution: Resolution, checks: Sequence[Trials], history: History) -> Conclusion:
    change = resolution.change
    verified = [
        proposal
        for proposal in resolution.proposals
        if resolution.fix and proposal.commit == resolution.fix.verified_as
    ]
    fixed = {(case.trials.check.name, case.key) for proposal in verified for case in judge(proposal, checks).fixed}
    failures: list[Failure] = []
    unchecked: dict[str, UncheckedJob] = {}
    gaps: dict[str, list[str]] = {}
    for trials in checks:
        check = trials.check
        is_partial = sum(max(1, len(step.commands)) for step in check.steps) > 1
        found = list(_never_reported(trials))
        for case in trials.cases:
            if cannot_run_here(case, checks):
                unchecked[check.name] = UncheckedJob(
                    check.name + " (in part)" * is_partial, check.origin, _SHELL_PREFIX.sub("", case.symptom.error.text)
                )
            else:
                found.append(_failure(case, fixed=(check.name, case.key) in fixed))
        excused = change.paths and any(failure.blocking and failure.owner is Owner.BASE for failure in found)
        if excused and (hidden := unproven(trials)):
            gaps[check.name] = hidden
        failures += [replace(failure, waiver=waiver_of(change, failure, history)) for failure in found]
    proof = prove(change, checks, history)
    strict_kinds = resolution.plan.needs_approval
    findings = [
        judge_finding(finding, change, strict_kinds, history) for finding in (*change.findings, *proof.findings)
    ]
    gate = replace(gate_for(resolution, failures, findings, gaps), proof=proof.extent)
    return Conclusion(
        verdict=verdict_for(gate, failures),
        gate=gate,
        failures=tuple(
            sorted(failures, key=lambda item: (not item.blocking, item.fixed, list(Owner).index(item.owner)))
        ),
        findings=tuple(findings),
        unchecked=tuple(unchecked.values()),
        attempts=tuple(_attempts(resolution, checks)),
        issues=issues_for(change, failures),
        attention=attention_for(change, failures, findings, gate),
    )


def _failure(case: Case, *, fixed: bool) -> Failure:
    attribution, check = attribute(case), case.trials.check
    defect = None
    if not fixed and Remedy.DEFECT in row_for(attribution.owner, attribution.failure_class).remedies:
        found = blame(case) if attribution.owner is Owner.CODE else None
        defect = write_defect(case, found if isinstance(found, Blame) else None)
    return Failure(
        id=digest(check.name, case.key, length=8),
        check=check.name,
        failure_class=attribution.failure_class,
        owner=attribution.owner,
        symptom=case.symptom,
        reason=attribution.reason,
        evidence=tuple(dict.fromkeys(reading.evidence.id for reading in (*case.head, *case.base))),
        command=reproduce(case),
        advice=attribution.advice
        or (defect.remedy if defect else _ASK_DOCTOR * (attribution.owner is Owner.ENVIRONMENT)),
        defect=defect,
        blocking=not check.optional,
        fixed=fixed,
    )


def _never_reported(trials: Trials) -> Iterator[Failure]:
    check = trials.check
    for reading in trials.on(Side.HEAD)[:1]:
        if reading.is_missing:
            error = LogLine(1, reading.evidence.problem or "")
            yield Failure(
                id=digest(check.name, length=8),
                check=check.name,
                failure_class=FailureClass.MISSING_CAPABILITY,
                owner=Owner.ENVIRONMENT,
                symptom=Symptom(FailureClass.MISSING_CAPABILITY, "not-run", error),
                reason="The check could not be run.",
                evidence=(reading.evidence.id,),
                command="\n".join(step.run for step in check.all_steps),
                advice=_ASK_DOCTOR,
                blocking=not check.optional,
            )


def _attempts(resolution: Resolution, checks: Sequence[Trials]) -> Iterator[Attempt]:
    for proposal in resolution.proposals:
        objection = judge(proposal, checks).objection
        for attempt in proposal.attempts:
            if attempt.outcome is not AttemptOutcome.PROPOSED:
                yield attempt
            elif objection:
                yield replace(attempt, outcome=AttemptOutcome.REJECTED, detail=objection)
            else:
                yield replace(attempt, outcome=AttemptOutcome.VERIFIED)
