"""Which of the guard's and the proofs' findings need an answer, now that the runs have had their say."""

from collections.abc import Sequence
from dataclasses import replace

from ci_resolver.domain.findings import Finding, FindingKind
from ci_resolver.domain.proofs import Meaning
from ci_resolver.domain.resolution import JudgedEdit, JudgedFinding
from ci_resolver.policy.gate.approvals import judge_finding
from ci_resolver.policy.gate.proofs import Proofs, tests_that_are
from ci_resolver.policy.gate.roll_call import leaf_of
from ci_resolver.policy.work import Work

_DEPARTURES = (FindingKind.TEST_DELETED, FindingKind.TEST_NOT_RUN)


def judged_findings(work: Work, proofs: Proofs, edits: Sequence[JudgedEdit]) -> list[JudgedFinding]:
    change, strict, history = work.change, work.resolution.plan.needs_approval, work.history
    # Where the old tests all pass, an edit to one that was once red has bent nothing. An edit to the product may have.
    cleared, never_red = (
        change.verification * proofs.crossed.clears_all,
        replace(history, red_tests={}, red_paths=frozenset()),
    )
    judged = [
        judge_finding(each, change, strict, never_red if each.path in cleared else history, edits)
        for each in (*change.findings, *proofs.findings)
    ]
    under_review = {each.edit.item for each in edits}
    unanswered = [each for each in judged if each.blocks and not each.answer and each.item not in under_review]
    # A test may go with what it tested, or make way for one that pins the new behaviour.
    may_go = tests_that_are(Meaning.REMOVED, proofs.crossed) | tests_that_are(Meaning.CHANGED, proofs.crossed)
    may_go -= {leaf_of(test) for tests in history.red_tests.values() for test in tests}
    gone = [each for each in _about(may_go, unanswered) if each.finding.kind in set(_DEPARTURES) - set(strict)]
    judged = [replace(each, needs_approval=False) if each in gone else each for each in judged]
    hidden = next((each for each in judged if each.finding.kind is FindingKind.FAILURE_HIDDEN), None)
    if hidden is None:
        return judged
    hiding = _about(tests_that_are(Meaning.HIDDEN, proofs.crossed), unanswered)
    others = [each for each in judged if each is not hidden and each not in hiding]
    return [*_as_one_question(hidden, hiding, work), *others]


def _as_one_question(hidden: JudgedFinding, hiding: list[JudgedFinding], work: Work) -> list[JudgedFinding]:
    """The answer to the hidden failures covers the edits that hide them. The guard's finding shows the edit best."""
    covered = [replace(each, item=hidden.item, answer=hidden.answer) for each in hiding]
    if not covered or covered[0].finding not in work.change.findings:
        return [hidden, *covered]
    first, *rest = covered
    return [
        replace(first, finding=replace(first.finding, message=f"{hidden.finding.message}: {first.finding.message}")),
        *rest,
    ]


def _about(tests: set[str], findings: Sequence[JudgedFinding]) -> list[JudgedFinding]:
    """Those that name some of these tests, and no others."""
    return [each for each in findings if (named := _tests_of(each.finding)) and named <= tests]


def _tests_of(finding: Finding) -> set[str]:
    listed = finding.content.splitlines() if finding.kind is FindingKind.TEST_NOT_RUN else []
    return set(map(leaf_of, [finding.test] if finding.test else listed))
