"""The proof that no diff can give: the tests that ran before still run."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ci_resolver.domain.approvals import History
from ci_resolver.domain.change import Change
from ci_resolver.domain.checks import StepKind
from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.evidence import Evidence, Run, Side
from ci_resolver.domain.findings import Finding, FindingKind
from ci_resolver.policy.evidence.cases import Trials

_SELECTS = re.compile(
    r"--(?:changed\w*|only-?[Cc]hanged|findRelatedTests|testmon|picked|since)\b|\baffected\b|git diff"
)
_GENERATED_PART = re.compile(r"\[.*\]$|(?<=\w)/.*(?<!\.js)$(?<!\.ts)")
_SHOWN = 10
_ALIKE = 0.6


@dataclass(frozen=True)
class Proof:
    findings: tuple[Finding, ...]
    extent: str | None  # how much could be proved, as a sentence


def next_proof_run(trials: Trials) -> Run | None:
    head = trials.on(Side.HEAD)[:1]
    if _is_compared(trials) and head and head[0].evidence.outcome is Outcome.PASSED and not trials.on(Side.BASE):
        reason = f"on {trials.change.base_ref}, to see which tests ran there"
        return Run(trials.check.name, Side.BASE, trials.change.base, reason=reason, reusable=True)
    return None


def prove(change: Change, checks: Sequence[Trials], history: History) -> Proof:
    findings: list[Finding] = []
    before: Counter[str] = Counter()
    after: Counter[str] = Counter()
    listed, limits = [], []
    for trials in filter(_runs_tests, checks):
        name, head, base = trials.check.name, _furthest(trials, Side.HEAD), _furthest(trials, Side.BASE)
        if head is None or stopped_early(head, base):
            continue  # it blocks for that already
        # Shards and overlapping jobs are one set of tests.
        after |= _roll(head)
        if not _is_compared(trials):
            limits += [f"{name} selects its tests by the diff, so they were not compared"] * bool(
                change.paths and not trials.check.added
            )
        elif base is None:
            limits.append(f"{name} was not observed on the base")
        elif _roll(base) and (_roll(head) or not _executed(head)):
            before |= _roll(base)
            listed.append(trials)
        elif _executed(base):
            limits.append(f"{name} gives only totals: {_executed(head)} tests ran, and {_executed(base)} on the base")
            if _executed(head) < _executed(base) and (
                not (change.accounted_for or change.successors) or not _executed(head)
            ):
                message = f"{name} ran {_executed(head)} tests, where the base ran {_executed(base)}"
                findings.append(
                    Finding(
                        FindingKind.TEST_NOT_RUN,
                        trials.check.origin,
                        1,
                        message,
                        f"{_executed(base)}",
                        f"{_executed(head)}",
                    )
                )
        else:
            limits.append(f"{name} does not say which tests it ran; name a report for it to be compared")
    missing = list(_missing(before, after, change))
    ran = set(map(leaf_of, after)) | set(map(leaf_of, before))
    was_red = [
        test for trials in listed for test in history.red_tests.get(trials.check.name, ()) if leaf_of(test) not in ran
    ]
    for tests, when in ((missing, "ran on the base"), (was_red, "failed earlier in this Change")):
        if tests := sorted(set(tests)):
            shown = "\n".join(tests[:_SHOWN])
            message = (
                f"{tests[0]}{f' and {len(tests) - 1} more' * (len(tests) > 1)} {when}, and did not run at the head"
            )
            findings.append(
                Finding(FindingKind.TEST_NOT_RUN, listed[0].check.origin, 1, message, shown, content="\n".join(tests))
            )
    proved = [f"every test that ran on the base is accounted for ({before.total()})"] * bool(before and not missing)
    return Proof(tuple(findings), "; ".join([*proved, *limits]) or None)


def stopped_early(head: Evidence, base: Evidence | None) -> bool:
    broke_the_run = base and base.outcome is Outcome.PASSED and head.outcome is Outcome.FAILED and not _executed(head)
    return any(step.diagnosis.cut_short for step in head.steps) or bool(broke_the_run and not _roll(head))


def lost_tests(before: Evidence, after: Evidence, change: Change) -> str | None:
    """Names a test that the first run had and the second lacks, unless the guard accounts for it."""
    if _roll(before) and (_roll(after) or not _executed(after)):
        # A file that did not load is listed as if it were a test.
        files = {test.partition(" > ")[0] for test in _roll(after) if " > " in test}
        ran = Counter({test: runs for test, runs in _roll(before).items() if test not in files})
        return next(_missing(ran, _roll(after), change), None)
    fewer = _executed(before) - _executed(after)
    is_explained = _executed(after) and (change.accounted_for or change.successors)
    return f"{fewer} of its {_executed(before)} tests" if fewer > 0 and not is_explained else None


def leaf_of(test: str) -> str:
    """The name of the function or the title, which is all that a diff and a run have in common."""
    plain = re.sub(r"\[.*\]$| #\d+$| \(\w+=.*\)$", "", test)
    is_dotted = all(map(str.isidentifier, plain.split(".")))  # as unittest and JUnit write it
    return _GENERATED_PART.sub("", re.split(r"\." if is_dotted else r"::| > ", plain)[-1])


def _runs_tests(trials: Trials) -> bool:
    """In CI, a job that passed is not downloaded."""
    check = trials.check
    return not check.optional and not check.on_ci and any(step.kind is StepKind.TEST for step in check.steps)


def _is_compared(trials: Trials) -> bool:
    check, change = trials.check, trials.change
    commands = " ".join(text for step in check.steps for text in (step.run, *step.commands))
    selection = _SELECTS.search(commands)
    is_its_own = selection and any(selection[0] in line for hunk in change.hunks for line in hunk.added)
    return _runs_tests(trials) and bool(change.paths) and not check.added and (not selection or bool(is_its_own))


def _furthest(trials: Trials, side: Side) -> Evidence | None:
    runs = [*trials.on(side)[:1], *trials.on(side, thorough=True)[:1]]
    return next((run.evidence for run in reversed(runs) if not run.is_missing), None)


def _roll(evidence: Evidence) -> Counter[str]:
    """Generated tests count under their function."""
    return Counter(
        re.sub(r"\[.*\]$|(?<=^Test)(\w*)/.*", r"\1", test) for step in evidence.steps for test in step.roll or ()
    )


def _executed(evidence: Evidence) -> int:
    return sum(counts.tests - counts.skipped for step in evidence.steps if (counts := step.diagnosis.counts))


def _missing(before: Counter[str], after: Counter[str], change: Change) -> Iterator[str]:
    arrived = {leaf_of(test) for test in after if test not in before}
    # A test that moved has to run where it went.
    accounted = set(change.accounted_for) | {
        old
        for old, new in change.successors
        if any(map(_as_pattern(new).fullmatch, arrived)) or (old == new and _stayed(old, before, after))
    }
    patterns = [_as_pattern(name) for name in accounted]
    # A title that is built at run time changes with its data. A test that the Change wrote stands in for no other.
    retitled = [
        test for test in after - before if leaf_of(test) not in change.new_tests and not leaf_of(test).isidentifier()
    ]
    for test in before - after:
        leaf = leaf_of(test)
        if any(pattern.fullmatch(leaf) for pattern in patterns) or _is_a_doctest_of_an_edit(test, change):
            continue
        if twin := next(
            (other for other in retitled[:200] if SequenceMatcher(None, test, other).ratio() >= _ALIKE), None
        ):
            retitled.remove(twin)
        else:
            yield f"{test} ({before[test] - after[test]} of its {before[test]} runs)" if after[test] else test


def _as_pattern(title: str) -> re.Pattern[str]:
    """Parts of it may be filled in at run time."""
    parts = re.split(r"\$\{.*?\}|%\w|\$\w+", title)
    return re.compile(".*".join(map(re.escape, parts)) + (".*" if title.endswith(" ") or "(" in title else ""))


def _stayed(name: str, before: Counter[str], after: Counter[str]) -> bool:
    return all(test in after for test in before if leaf_of(test) == name)


def _is_a_doctest_of_an_edit(test: str, change: Change) -> bool:
    """It comes and goes with the function that it documents."""
    module, _, name = test.partition(" > ")
    is_python = bool(name) and module.rpartition(".")[2] in name.split(".")[:-1]
    return (is_python and any(path.endswith(f"{module.replace('.', '/')}.py") for path in change.paths)) or any(
        test.startswith(f"{path} - ") for path in change.paths
    )
