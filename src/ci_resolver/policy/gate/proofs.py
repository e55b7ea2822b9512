"""What the three proofs found, as findings for a person and as a sentence on how far they reach."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ci_resolver.domain.evidence import Run
from ci_resolver.domain.findings import Finding, FindingKind
from ci_resolver.domain.policy import Owner
from ci_resolver.domain.proofs import Breakage, CrossCheck, Meaning
from ci_resolver.policy.gate.cross_check import cross_check, is_due
from ci_resolver.policy.gate.memory import bent_tests
from ci_resolver.policy.gate.roll_call import call_roll, leaf_of
from ci_resolver.policy.work import Work

_VALUES = re.compile(r"(.+) should be (.+); it was (.+)")


@dataclass(frozen=True)
class Proofs:
    findings: tuple[Finding, ...]
    crossed: CrossCheck
    extent: str | None
    is_unfinished: bool  # an answer has excused the failure that kept the cross-check from running


def prove(work: Work) -> Proofs:
    found, roll = cross_check(work), call_roll(work.change, work.checks, work.history)
    crossed = CrossCheck() if isinstance(found, Run) else found
    findings = (*_hidden(crossed, work), *_missing(crossed, work), *bent_tests(work, crossed), *roll.findings)
    extent = "; ".join(filter(None, (roll.extent, *extent_of(crossed, work.change.base_ref), *_memory(work))))
    return Proofs(findings, crossed, extent or None, isinstance(found, Run))


def breakages_in_words(crossed: CrossCheck, base_ref: str) -> list[str]:
    """What is hidden comes first."""
    ordered = sorted(crossed.breakages, key=lambda each: list(Meaning).index(each.meaning))
    return list(dict.fromkeys(in_words(each, base_ref) for each in ordered))


def in_words(breakage: Breakage, base_ref: str) -> str:
    subject, error = breakage.subject, breakage.error.removeprefix("E ").strip()
    values = _VALUES.fullmatch(breakage.expected or "")
    match breakage.meaning:
        case Meaning.HIDDEN if breakage.test:
            seen = f"{values[1]} is {values[3]}, not {values[2]}" if values else error
            return f"{base_ref}'s version of {subject} fails on your code ({seen}), and no test replaces it"
        case Meaning.HIDDEN:
            return f"{breakage.check}, as {base_ref} has it, fails on your code ({error}), and yours does not say so"
        case Meaning.CHANGED:
            what = (
                f"{values[1]} was {values[2]}, is now {values[3]}" if values else f"the old {subject} fails ({error})"
            )
            pinned_by = breakage.successor or (breakage.test if values else None)
            return f"Behaviour changed: {what}" + f", as {pinned_by} pins" * bool(pinned_by)
        case Meaning.REMOVED:
            return f"{subject} tested something that the Change removes ({error})"


def tests_that_are(meaning: Meaning, crossed: CrossCheck) -> set[str]:
    return {leaf_of(each.test) for each in crossed.breakages if each.meaning is meaning and each.test}


def _hidden(crossed: CrossCheck, work: Work) -> Iterator[Finding]:
    """One question for all of them. Its approval lapses when they fail, or are hidden, in another way."""
    hidden = sorted(
        (each for each in crossed.breakages if each.meaning is Meaning.HIDDEN), key=lambda each: each.subject
    )
    tests = tests_that_are(Meaning.HIDDEN, crossed)
    edits = sorted(each.id for each in work.change.findings if each.test and leaf_of(each.test) in tests)
    for first in hidden[:1]:
        more = f"; and {len(hidden) - 1} more" * (len(hidden) > 1)
        yield Finding(
            FindingKind.FAILURE_HIDDEN,
            first.path or _an_edited_file(work),
            first.line,
            in_words(first, work.change.base_ref) + more,
            content="\n".join([*(f"{each.subject} {each.signature}" for each in hidden), *edits]),
        )


def _missing(crossed: CrossCheck, work: Work) -> Iterator[Finding]:
    is_blocked_anyway = any(work.attribution(case).owner is Owner.CODE for case in work.open_cases)
    did_not_run = not crossed.checks or (crossed.limits and not crossed.tests and not crossed.breakages)
    if work.resolution.plan.needs_cross_check and is_due(work) and did_not_run and not is_blocked_anyway:
        message = f"the Change edits its checks, and the cross-check did not run: {'; '.join(crossed.limits)}"
        edits = (line for hunk in work.change.hunks for line in (hunk.path, *hunk.removed, *hunk.added))
        yield Finding(FindingKind.PROOF_MISSING, _an_edited_file(work), 1, message, content="\n".join(edits))


def _an_edited_file(work: Work) -> str:
    return (*work.change.verification, *work.change.partly_verification)[0]


def extent_of(crossed: CrossCheck, base_ref: str) -> Iterator[str]:
    if crossed.checks:
        over = f" ({crossed.tests} {'test' if crossed.tests == 1 else 'tests'})" * bool(crossed.tests)
        outcome = "pass on this code" if not crossed.breakages and not crossed.limits else "were run on this code"
        yield f"cross-check: the checks of {base_ref} {outcome}{over}"
    yield from (f"cross-check{' in part' if crossed.checks else ' not run'}: {limit}" for limit in crossed.limits)


def _memory(work: Work) -> Iterator[str]:
    if earlier := len({each.evidence.commit for each in work.history.red_runs}):
        yield f"memory: the failures of {earlier} earlier {'push' if earlier == 1 else 'pushes'} were followed up"
