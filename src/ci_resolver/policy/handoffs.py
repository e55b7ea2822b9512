"""What outlives a resolution: issues for failures that are not the Change's, and questions for a person."""

from collections.abc import Sequence

from ci_resolver.domain.change import Change
from ci_resolver.domain.digests import digest
from ci_resolver.domain.resolution import Asks, AttentionItem, Failure, Gate, GateCode, Issue, JudgedFinding, Owner
from ci_resolver.policy.approvals import waiver_id
from ci_resolver.policy.table import Remedy, row_for

_STAYS_BLOCKED = "Until then the gate stays blocked, and nothing is known about what this would have checked."
_RECOMMENDATIONS = {
    GateCode.NO_CHECKS: "Name a check in ci-resolver.toml. `ci-resolver init` writes one to start from.",
    GateCode.UNPROVEN: "Fix the old failure on the base, or split the check so that its parts run on their own.",
    GateCode.STALE_DEPENDENCIES: "Install the Change's dependencies, then run `ci-resolver resolve` again.",
}


def issues_for(change: Change, failures: Sequence[Failure]) -> tuple[Issue, ...]:
    issues = [_issue(change, failure) for failure in _calling_for(Remedy.ISSUE, failures)]
    return tuple({issue.key: issue for issue in issues}.values())


def attention_for(
    change: Change, failures: Sequence[Failure], findings: Sequence[JudgedFinding], gate: Gate
) -> tuple[AttentionItem, ...]:
    blockers = {
        (failure.check, failure.advice): (f"{failure.check}: {failure.symptom.error.text.strip()}", failure.advice)
        for failure in reversed(_calling_for(Remedy.ATTENTION, failures))
    }
    others = [
        (reason.message, _RECOMMENDATIONS[reason.code]) for reason in gate.reasons if reason.code in _RECOMMENDATIONS
    ]
    actions = (
        AttentionItem(digest(change.repository, change.name, blocker, length=8), blocker, advice, _STAYS_BLOCKED)
        for blocker, advice in (*reversed(blockers.values()), *others)
    )
    waivers = {
        item.id: item
        for item in (_waiver(change, each) for each in _calling_for(Remedy.WAIVER, failures) if not each.waiver)
    }
    return (*actions, *(_approval(each) for each in findings if each.blocks), *waivers.values())


def _approval(judged: JudgedFinding) -> AttentionItem:
    finding = judged.finding
    return AttentionItem(
        judged.item,
        f"{finding.path}:{finding.line}: {finding.message}",
        f"Undo this, or have a person approve it: `ci-resolver attention approve {judged.item} --reason TEXT`.",
        "Approved, the gate accepts this edit until it changes. Rejected, the gate stays blocked until it is undone.",
        Asks.APPROVAL,
    )


def _waiver(change: Change, failure: Failure) -> AttentionItem:
    item = waiver_id(change, failure)
    return AttentionItem(
        item,
        f"{failure.check} fails on {change.base_ref}: {failure.symptom.test or failure.symptom.error.text.strip()}",
        f"Until it is fixed there, a maintainer can waive it: `ci-resolver attention approve {item} --reason TEXT`.",
        "Approved, this one signature blocks no Change until the waiver expires. Rejected, it goes on blocking.",
        Asks.WAIVER,
    )


def _calling_for(remedy: Remedy, failures: Sequence[Failure]) -> list[Failure]:
    return [
        failure
        for failure in failures
        if failure.blocking and remedy in row_for(failure.owner, failure.failure_class).remedies
    ]


def _issue(change: Change, failure: Failure) -> Issue:
    symptom, is_flake = failure.symptom, failure.owner is Owner.FLAKE
    subject = symptom.test or f"{failure.check}: {symptom.error.text.strip()[:100]}"
    quoted = [line.text for line in symptom.excerpt] or [symptom.error.text]
    body = [
        f"Check: {failure.check} (class {failure.failure_class})",
        failure.reason,
        _indented(quoted),
        "To run it again:",
        _indented(failure.command.split("\n")),
        f"Seen on {change.name} at {change.head}, whose base is {change.base}.",
    ]
    # A flaky test is one trouble, whichever way it fails.
    identity = symptom.test if is_flake and symptom.test else (symptom.test, symptom.signature or failure.check)
    return Issue(
        key=digest(failure.owner.value, identity, length=32),
        title=f"Flaky: {subject}" if is_flake else f"Fails on {change.base_ref}: {subject}",
        body="\n\n".join(body),
        labels=("ci-resolver", "flaky" if is_flake else "pre-existing"),
    )


def _indented(lines: Sequence[str]) -> str:
    """A Markdown code block that its text cannot close."""
    return "\n".join(f"    {line}" for line in lines)
