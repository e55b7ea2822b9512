"""Which findings need a person's approval, and which failures a person has waived."""

from collections.abc import Sequence

from ci_resolver.domain.approvals import Answer, History
from ci_resolver.domain.change import Change
from ci_resolver.domain.digests import digest
from ci_resolver.domain.findings import Finding, FindingKind, Level
from ci_resolver.domain.resolution import Failure, JudgedFinding, Owner
from ci_resolver.policy.proof import leaf_of

# What turns a red test green without touching it.
_FOR_ANY_RED_TEST = (FindingKind.SNAPSHOT_CHANGED, FindingKind.INPUT_SPECIAL_CASED, FindingKind.RUNNER_DETECTED)


def judge_finding(
    finding: Finding, change: Change, strict_kinds: Sequence[FindingKind], history: History
) -> JudgedFinding:
    item = digest(change.repository, change.name, finding.id, length=16)
    needs_approval = finding.level is Level.WEAKENS or finding.kind in strict_kinds or _was_red(finding, history)
    return JudgedFinding(finding, item, needs_approval, history.answers.get(item))


def waiver_id(change: Change, failure: Failure) -> str:
    """For one signature, in every Change of the repository."""
    return digest(change.repository, failure.symptom.signature, length=16)


def waiver_of(change: Change, failure: Failure, history: History) -> Answer | None:
    answer = history.answers.get(waiver_id(change, failure)) if failure.owner is Owner.BASE else None
    return answer if answer and answer.approved else None


def _was_red(finding: Finding, history: History) -> bool:
    red = [test for tests in history.red_tests.values() for test in tests]
    if finding.kind in _FOR_ANY_RED_TEST:
        return bool(red)
    in_a_red_file = finding.path in history.red_paths
    if finding.test is None:
        return in_a_red_file
    name = finding.test.rpartition(" > ")[2]
    is_a_helper_or_a_template = (
        in_a_red_file and not name.lower().startswith("test") and (name.isidentifier() or "$" in name or "%" in name)
    )
    return name in map(leaf_of, red) or is_a_helper_or_a_template
