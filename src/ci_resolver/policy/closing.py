"""When an incident is over."""

from collections.abc import Sequence

from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.evidence import Side
from ci_resolver.domain.findings import Finding, FindingKind, Level
from ci_resolver.domain.incidents import Trouble
from ci_resolver.domain.resolution import Resolution
from ci_resolver.policy.flake_rates import Rate
from ci_resolver.policy.proof import leaf_of

_SILENCES = (
    FindingKind.CHECK_REMOVED,
    FindingKind.FAILURE_ALLOWED,
    FindingKind.CHECK_RETRIED,
    FindingKind.CHECK_RELAXED,
    FindingKind.TESTS_DESELECTED,
    FindingKind.TEST_DELETED,
    FindingKind.TEST_SKIPPED,
)


def why_over(trouble: Trouble, triage: Resolution, since: Sequence[Finding], passes: int) -> str | None:
    """`since` is what the guard sees between the commit where it showed and now; `passes` is its check's streak."""
    runs = [item for item in triage.evidence if item.run.check == trouble.check and item.run.side is Side.HEAD]
    if trouble.source or not runs or any(item.outcome is not Outcome.PASSED for item in runs):
        return None
    name, rolls = leaf_of(trouble.test or ""), [step.roll for item in runs for step in item.steps if step.roll]
    if name and rolls and not any(leaf_of(test) == name for roll in rolls for test in roll):
        return None  # a test that no longer runs has not passed
    about_it = (each for each in since if each.test is None or not name or each.test.rpartition(" > ")[2] == name)
    if any(each.level is Level.WEAKENS and (each.test or each.kind in _SILENCES) for each in about_it):
        return None
    passed = f"{trouble.check} passed at {triage.change.head}"
    if not trouble.is_flake:
        return passed
    wanted = Rate(trouble.failed, trouble.runs).passes_to_clear
    return f"{passed}, and {passes} times in a row, which its rate makes unlikely by luck" if passes >= wanted else None
