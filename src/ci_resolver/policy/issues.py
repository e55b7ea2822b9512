"""Issues for the failures that are not the Change's."""

from collections.abc import Sequence

from ci_resolver.domain.change import Change
from ci_resolver.domain.digests import digest
from ci_resolver.domain.policy import Owner
from ci_resolver.domain.resolution import Failure, Issue
from ci_resolver.redaction import fenced


def issues_for(change: Change, failures: Sequence[Failure]) -> tuple[Issue, ...]:
    issues = [_issue(change, each) for each in failures if each.blocking and each.owner in (Owner.BASE, Owner.FLAKE)]
    return tuple({issue.key: issue for issue in issues}.values())


def issue_key(failure: Failure) -> str:
    """A flaky test is one trouble, whichever way it fails."""
    symptom = failure.symptom
    is_flaky_test = failure.owner is Owner.FLAKE and symptom.test
    identity = symptom.test if is_flaky_test else (symptom.test, symptom.signature or failure.check)
    return digest(failure.owner.value, identity, length=32)


def _issue(change: Change, failure: Failure) -> Issue:
    symptom, is_flake = failure.symptom, failure.owner is Owner.FLAKE
    subject = symptom.test or f"{failure.check}: {symptom.error.text.strip()[:100]}"
    quoted = [line.text for line in symptom.excerpt] or [symptom.error.text]
    # Names, reasons and errors are other people's text, so all of it is quoted.
    facts = [f"Check: {failure.check} (class {failure.failure_class})", failure.reason]
    body = [
        fenced("\n".join([*facts, f"Seen on {change.name} at {change.head}, whose base is {change.base}."]), "text"),
        fenced("\n".join(quoted), "text"),
        "To run it again:",
        fenced(failure.command, "sh"),
    ]
    if is_flake and symptom.flake_hint:
        body.insert(1, f"Its log points to a {symptom.flake_hint} problem.")
    return Issue(
        key=issue_key(failure),
        title=f"Flaky: {subject}" if is_flake else f"Fails on {change.base_ref}: {subject}",
        body="\n\n".join(body),
        labels=("ci-resolver", "flaky" if is_flake else "pre-existing"),
    )
