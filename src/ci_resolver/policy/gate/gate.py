"""The gate and the verdict. Nothing else may call a Change green."""

from collections.abc import Iterator, Mapping, Sequence

from ci_resolver.domain.checks import Plan
from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.evidence import Purpose, Side
from ci_resolver.domain.policy import Owner
from ci_resolver.domain.resolution import (
    Failure,
    Gate,
    GateCode,
    GateReason,
    JudgedEdit,
    JudgedFinding,
    Resolution,
    Verdict,
)
from ci_resolver.policy.fixes.table import outcome_for
from ci_resolver.policy.gate.approvals import one_per_item

_WORDING = {
    GateCode.CHECK_FAILED: "{check} fails: {what}",
    GateCode.PRE_EXISTING: "{check} fails on the base too: {what}",
    GateCode.FLAKE: "{check} is flaky: {what}",
    GateCode.ENVIRONMENT: "{check} could not do its work: {what}",
    GateCode.UNKNOWN_OWNER: "{check} fails, and the evidence does not show why: {what}",
}
_STOPS = (GateCode.HALTED, GateCode.BUDGET_SPENT, GateCode.DECLINED, GateCode.PROTECTED)
_BLOCKING = (
    GateCode.NO_CHECKS,
    GateCode.PARTIAL_RUN,
    GateCode.UNPROVEN,
    GateCode.STALE_DEPENDENCIES,
    GateCode.UNFINISHED,
    GateCode.UNAPPROVED,
    GateCode.REJECTED,
)


def gate_for(
    resolution: Resolution,
    failures: Sequence[Failure],
    findings: Sequence[JudgedFinding],
    unproven: Mapping[str, Sequence[str]],
    edits: Sequence[JudgedEdit],
) -> Gate:
    blocking = [failure for failure in failures if failure.blocking and not failure.waiver]
    under_review = {each.edit.item for each in edits}
    reasons = [
        *_reasons(resolution, blocking, unproven, {failure.check for failure in failures}),
        *(failure.stop for failure in blocking if failure.stop),
        *(_unapproved(each) for each in one_per_item(findings) if each.blocks and each.item not in under_review),
        *(_unreviewed(each) for each in edits if not each.reviewed),
        *(_incomplete(each) for each in failures if not (each.reason.strip() and each.symptom.error.text.strip())),
    ]
    return Gate(tuple(dict.fromkeys(reasons)))


def _incomplete(failure: Failure) -> GateReason:
    return GateReason(GateCode.UNFINISHED, f"a failure of {failure.check} has no cause or no quoted error")


def _unreviewed(judged: JudgedEdit) -> GateReason:
    what = f"the edit that {judged.edit.author} made to {', '.join(judged.edit.paths)}"
    if judged.answer:
        return GateReason(GateCode.REJECTED, f"{judged.answer.by} rejected {what}: {judged.answer.reason}")
    return GateReason(GateCode.UNREVIEWED, f"someone has to review {what}")


def _unapproved(judged: JudgedFinding) -> GateReason:
    if judged.answer:
        return GateReason(
            GateCode.REJECTED, f"{judged.answer.by} rejected this ({judged.answer.reason}): {judged.finding.message}"
        )
    return GateReason(GateCode.UNAPPROVED, f"a person has to approve this: {judged.finding.message}")


def verdict_for(gate: Gate, failures: Sequence[Failure], edits: Sequence[JudgedEdit]) -> Verdict:
    if any(reason.code in _STOPS for reason in gate.reasons):
        return Verdict.BLOCKED
    verdicts = {_verdict(failure) for failure in failures if failure.blocking and not failure.waiver}
    if any(reason.code in _BLOCKING for reason in gate.reasons) or any(e.is_earlier and not e.reviewed for e in edits):
        verdicts.add(Verdict.BLOCKED)
    return next((verdict for verdict in Verdict if verdict in verdicts), Verdict.NO_CHANGE_NEEDED)


def _verdict(failure: Failure) -> Verdict:
    if failure.fixed:
        return Verdict.TEST_CHANGED if failure.owner is Owner.TEST else Verdict.CHANGED
    return Verdict.BLOCKED if failure.fix_waits_for else outcome_for(failure.owner)[0]


def _reasons(
    resolution: Resolution, failures: Sequence[Failure], unproven: Mapping[str, Sequence[str]], failed: set[str]
) -> Iterator[GateReason]:
    required = [check for check in resolution.plan.checks if not check.optional]
    if left_out := resolution.plan.left_out:
        yield GateReason(
            GateCode.PARTIAL_RUN, f"this run left out {', '.join(left_out)}; run them all to open the gate"
        )
    elif not required and not any(job.blocks for job in resolution.plan.unchecked):
        yield GateReason(GateCode.NO_CHECKS, _no_checks(resolution.plan))
    observed = {
        item.run.check
        for item in resolution.evidence
        if item.run.side is Side.HEAD and item.run.purpose is Purpose.REQUIRED and item.outcome is not Outcome.UNKNOWN
    }
    for check in required:
        if check.name not in observed | failed:
            yield GateReason(GateCode.UNFINISHED, f"{check.name} has not reported")
    groups: dict[tuple[GateCode, str], list[Failure]] = {}
    for failure in failures:
        if not failure.fixed:
            groups.setdefault((outcome_for(failure.owner)[1], failure.check), []).append(failure)
    for (code, name), group in groups.items():
        what = group[0].symptom.test or group[0].symptom.error.text.strip()
        more = f" and {len(group) - 1} more" if len(group) > 1 else ""
        yield GateReason(code, _WORDING[code].format(check=name, what=what + more))
    for name, gaps in unproven.items():
        yield GateReason(GateCode.UNPROVEN, f"in {name}, an old failure kept this from running: {', '.join(gaps)}")
    stale = resolution.change.stale_dependencies
    if stale and any(check.setup is None for check in required):
        yield GateReason(GateCode.STALE_DEPENDENCIES, f"the checks ran with other dependencies: {'; '.join(stale)}")
    fix = resolution.fix
    if waits_for := next((failure.fix_waits_for for failure in failures if failure.fix_waits_for), None):
        yield GateReason(GateCode.FIX_NOT_APPLIED, f"fix ready, and not verified: {waits_for}")
    if fix and fix.unsettled:
        yield GateReason(GateCode.UNFINISHED, f"on the fix, CI has not passed {', '.join(fix.unsettled[:5])}")
    if any(failure.fixed for failure in failures) and not (fix and fix.applied):
        why = f": {fix.refusal}" if fix and fix.refusal else ""
        yield GateReason(GateCode.FIX_NOT_APPLIED, f"a verified fix is ready, and not applied{why}")
    elif fix and fix.edited_since:
        yield GateReason(GateCode.UNFINISHED, "other files were edited while the checks ran")


def _no_checks(plan: Plan) -> str:
    if plan.checks:
        return "every check that was found is optional, so nothing was required to pass"
    return "none of the checks that were found can run here" if plan.unchecked else "no check was found"
