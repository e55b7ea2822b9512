"""What is put to a person: questions that only they may answer, and hand-offs."""

from collections.abc import Iterator
from dataclasses import replace

from ci_resolver.domain.diagnosis import FailureClass
from ci_resolver.domain.digests import digest
from ci_resolver.domain.findings import FindingKind, Level
from ci_resolver.domain.policy import Owner, Trigger
from ci_resolver.domain.resolution import Asks, AttentionItem, Conclusion, Failure, GateCode, JudgedEdit, JudgedFinding
from ci_resolver.policy.gate.approvals import candidate_id, one_per_item, quarantine_id
from ci_resolver.policy.gate.issues import issue_key
from ci_resolver.policy.work import Work

FLAKES_IN_A_WEEK = 3
_STAYS_BLOCKED = "Until then the gate stays blocked, and nothing is known about what this would have checked."
_NO_MORE_ATTEMPTS = "Until then the gate stays blocked, and nothing more is tried."
_HAND_OFFS = (Trigger.INFRASTRUCTURE, Trigger.WORKFLOW, Trigger.BASE, Trigger.BUDGET, Trigger.SECURITY, Trigger.HALT)
_FOR_THE_GATE = {
    GateCode.NO_CHECKS: (
        Trigger.SETUP,
        "Name a check in ci-resolver.toml. `ci-resolver init` writes one to start from.",
    ),
    GateCode.UNPROVEN: (
        Trigger.BASE,
        "Fix the old failure on the base, or split the check so that its parts run on their own.",
    ),
    GateCode.STALE_DEPENDENCIES: (
        Trigger.SETUP,
        "Install the Change's dependencies, then run `ci-resolver resolve` again.",
    ),
    GateCode.HALTED: (Trigger.HALT, "Fix it by hand. Only a pass of the check lifts a halt."),
    GateCode.DECLINED: (Trigger.HALT, "Read why with `ci-resolver show`, and fix it by hand."),
    GateCode.PROTECTED: (Trigger.WORKFLOW, "Make that edit by hand, and have it reviewed."),
}
_FOR_A_FINDING = {
    FindingKind.ARCHITECTURE_CHANGED: Trigger.ARCHITECTURE,
    FindingKind.PROTECTED_PATH: Trigger.ARCHITECTURE,
    FindingKind.PRIVILEGE_ADDED: Trigger.PRIVILEGE,
    FindingKind.TEST_DELETED: Trigger.TESTS,
}


def attention_for(end: Conclusion, work: Work) -> tuple[AttentionItem, ...]:
    policy, open_failures = work.policy, [each for each in end.failures if each.blocking and not each.fixed]
    under_review = {each.edit.item for each in end.edits}
    items = [
        *_blockers([each for each in open_failures if not each.waiver], work),
        *_for_the_gate(end, work),
        *(_review(each, work) for each in end.edits if not each.reviewed),
        *(
            _approval(each, work)
            for each in one_per_item(end.findings)
            if each.blocks and each.item not in under_review
        ),
        *(_excuse(each, work) for each in open_failures if each.excusable_as and not each.waiver),
        *_repeated_flakes(open_failures, work),
        *_candidates(work),
    ]
    return tuple(
        replace(item, owner=policy.owners.get(item.trigger, policy.owner)) if item.trigger in _HAND_OFFS else item
        for item in {item.id: item for item in items}.values()
        if item.trigger not in policy.silenced or any(item.id == each.excusable_as for each in open_failures)
    )


def _approve(item: str, work: Work) -> str:
    on_a_forge = f"comment `/ci-resolver approve {item} REASON`"
    return on_a_forge if work.change.url else f"`ci-resolver attention approve {item} --reason TEXT`"


def _action(work: Work, trigger: Trigger, blocker: str, advice: str, consequence: str) -> AttentionItem:
    item = digest(work.change.repository, work.change.name, blocker, length=8)
    return AttentionItem(item, blocker, advice, consequence, trigger=trigger)


def hand_off(work: Work, trigger: Trigger, blocker: str, advice: str) -> AttentionItem:
    item = _action(work, trigger, blocker, advice, _NO_MORE_ATTEMPTS)
    return replace(item, owner=work.policy.owners.get(trigger, work.policy.owner))


def _blockers(failures: list[Failure], work: Work) -> Iterator[AttentionItem]:
    told = set()
    has_a_cause = any(failure.failure_class is not FailureClass.STALE for failure in failures)
    for failure in failures:
        if failure.failure_class is FailureClass.SECURITY:
            trigger, advice = Trigger.SECURITY, "Have a person judge this finding, and fix it. No agent is given it."
        elif failure.failure_class is FailureClass.STALE and has_a_cause:
            continue
        elif failure.owner is Owner.ENVIRONMENT:
            trigger, advice = Trigger.INFRASTRUCTURE, failure.advice
        elif failure.owner in (Owner.UNKNOWN, Owner.TEST):
            trigger, advice = Trigger.AMBIGUITY, failure.advice
        else:
            continue
        if (failure.check, advice) not in told:
            told.add((failure.check, advice))
            yield _action(
                work, trigger, f"{failure.check}: {failure.symptom.error.text.strip()}", advice, _STAYS_BLOCKED
            )


def _for_the_gate(end: Conclusion, work: Work) -> Iterator[AttentionItem]:
    for reason in end.gate.reasons:
        if reason.code in _FOR_THE_GATE:
            trigger, advice = _FOR_THE_GATE[reason.code]
            stopped = trigger in (Trigger.HALT, Trigger.WORKFLOW)
            yield _action(work, trigger, reason.message, advice, _NO_MORE_ATTEMPTS if stopped else _STAYS_BLOCKED)
    if spent := [reason.message for reason in end.gate.reasons if reason.code is GateCode.BUDGET_SPENT]:
        yield AttentionItem(
            work.renewal_id,
            "; ".join(spent),
            f"Fix it by hand, or renew the budget: {_approve(work.renewal_id, work)}.",
            "Approved, the next resolution counts its attempts from none. Either way, the checks decide the gate.",
            Asks.RENEWAL,
            Trigger.BUDGET,
        )


def _review(judged: JudgedEdit, work: Work) -> AttentionItem:
    edit = judged.edit
    agrees = f" {edit.approved_by_agent} approves of it." if edit.approved_by_agent else ""
    return AttentionItem(
        edit.item,
        f"{edit.author} edited {', '.join(edit.paths)}.{agrees}",
        f"Read the agent's edit, and if it is right, approve it: {_approve(edit.item, work)}.",
        "Approved, the gate accepts this edit. Rejected, the next resolution puts your reason to the adjudicator.",
        Asks.APPROVAL,
        Trigger.AGENT_EDIT,
    )


def _approval(judged: JudgedFinding, work: Work) -> AttentionItem:
    finding = judged.finding
    return AttentionItem(
        judged.item,
        f"{finding.path}:{finding.line}: {finding.message}",
        f"Undo this, or have a person approve it: {_approve(judged.item, work)}.",
        "Approved, the gate accepts this edit until it changes. Rejected, the gate stays blocked until it is undone.",
        Asks.APPROVAL,
        _FOR_A_FINDING.get(finding.kind, Trigger.WEAKENING if finding.level is Level.WEAKENS else Trigger.TESTS),
    )


def _excuse(failure: Failure, work: Work) -> AttentionItem:
    item, what = failure.excusable_as or "", failure.symptom.test or failure.symptom.error.text.strip()
    if item == quarantine_id(work.change.repository, failure.symptom.test, failure.symptom.signature):
        return replace(_quarantine(item, f"{what} is flaky without this Change too", work), trigger=Trigger.FLAKE)
    if failure.owner is not Owner.BASE:
        return AttentionItem(
            item,
            f"{failure.check} both failed and passed on equal inputs: {what}",
            f"To go on in spite of it, a person can accept it: {_approve(item, work)}.",
            "Approved, it does not block these inputs. Rejected, it goes on blocking.",
            Asks.APPROVAL,
            Trigger.FLAKE,
        )
    return AttentionItem(
        item,
        f"{failure.check} fails on {work.change.base_ref}: {what}",
        f"Until it is fixed there, a maintainer can waive it: {_approve(item, work)}.",
        "Approved, this one signature blocks no Change until the waiver expires. Rejected, it goes on blocking.",
        Asks.WAIVER,
        Trigger.BASE,
    )


def _repeated_flakes(failures: list[Failure], work: Work) -> Iterator[AttentionItem]:
    for failure in (
        each
        for each in failures
        if each.owner is Owner.FLAKE and not (each.waiver and each.waiver.item != each.excusable_as)
    ):
        times = len({failure.seen_in, *work.history.flakes.get(issue_key(failure), ())})
        if times >= FLAKES_IN_A_WEEK:
            item = quarantine_id(work.change.repository, failure.symptom.test, failure.symptom.signature)
            yield _quarantine(item, f"{failure.symptom.test or failure.check} has flaked {times} times in a week", work)


def _quarantine(item: str, blocker: str, work: Work) -> AttentionItem:
    return AttentionItem(
        item,
        blocker,
        f"Fix it, or quarantine it while its issue is worked on: {_approve(item, work)}.",
        "Quarantined, it still runs, and this one way of failing blocks no Change until that expires.",
        Asks.QUARANTINE,
        Trigger.REPEATED_FLAKE,
    )


def _candidates(work: Work) -> Iterator[AttentionItem]:
    for proposal in work.proposals:
        if recipe := proposal.candidate:
            item = candidate_id(work.change.repository, recipe)
            if item not in work.history.answers:
                yield AttentionItem(
                    item,
                    f"{proposal.author} suggests a recipe, {recipe.id}: {recipe.summary}",
                    f"Read it with `ci-resolver recipes list`, and if it is sound, approve it: {_approve(item, work)}.",
                    "Approved and tested, it can be promoted. It runs by itself only once it is on the base branch.",
                    Asks.APPROVAL,
                    Trigger.CANDIDATE,
                )
