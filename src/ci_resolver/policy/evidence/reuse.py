"""What earlier runs on equal inputs mean for a run that is asked for now."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ci_resolver.domain.diagnosis import NO_LOG, FailureClass, Outcome, Symptom
from ci_resolver.domain.evidence import Evidence, Inputs, Purpose, Run, Side
from ci_resolver.policy.evidence.cases import ENVIRONMENT_CLASSES, could_not_connect

_ON_A_CHANGE = (Side.HEAD, Side.FIX)


def reusable(run: Run, base: str, earlier: Sequence[Evidence], counted: Collection[str] = ()) -> Evidence | None:
    """`earlier` had the inputs that this run would have, the newest first. A repeat takes none already `counted`."""
    if not run.reusable:
        return None
    if earlier and earlier[0].ci:  # an attempt that has ended never changes, but its log may come late
        rules = {symptom.rule for step in earlier[0].steps for symptom in step.diagnosis.symptoms}
        is_final = (
            earlier[0].ci.was_read if earlier[0].outcome is Outcome.PASSED else earlier[0].outcome is Outcome.FAILED
        )
        found = earlier[0] if is_final and NO_LOG not in rules else None
        return found and replace(found, run=run, reused=True, why="this attempt was read before")
    if run.purpose is Purpose.REQUIRED:
        fitting = [item for item in earlier if item.run.purpose is Purpose.REQUIRED and item.base == base]
        if run.side is Side.HEAD and all(map(_would_fail_again, earlier)):
            found = next(iter(fitting), None)
        elif earlier and (earlier[0].outcome is not Outcome.PASSED or any(map(_outlives_a_pass, earlier))):
            return None
        else:
            found = next((item for item in fitting if item.outcome is Outcome.PASSED), None)
    else:
        telling = [item for item in earlier if item.outcome is Outcome.PASSED or _would_fail_again(item)]
        found = next((item for item in reversed(telling) if item.id not in counted), None)
    return found and replace(found, run=run, reused=True, why=f"its inputs are as they were at {found.commit[:7]}")


def not_erased_by(evidence: Evidence, earlier: Sequence[Evidence]) -> list[Evidence]:
    """Earlier failures on equal inputs that this run does not show. A pass never erases them."""
    if evidence.run.side not in _ON_A_CHANGE or evidence.run.purpose is not Purpose.REQUIRED:
        return []
    kept: list[Evidence] = []
    shown, run = _failing_tests(evidence), replace(evidence.run, retry=None, reason="earlier, on equal inputs")
    for item in (_lasting(each) for each in earlier if each.run.side in _ON_A_CHANGE and _outlives_a_pass(each)):
        if not _failing_tests(item) <= shown or (evidence.outcome is Outcome.PASSED and not kept):
            kept.append(replace(item, run=run, reused=True, why="a pass does not erase it"))
            shown |= _failing_tests(item)
    return kept


def why_again(previous: Evidence | None, inputs: Inputs, base: str, changes: Sequence[str]) -> str:
    """`changes` say which of the check's files differ from those of its previous run."""
    if previous is None or previous.outcome is Outcome.UNKNOWN:
        return "it is required, and had no earlier result"
    if previous.outcome is Outcome.FAILED:
        return "it failed last time" if _outlives_a_pass(previous) else "the environment failed it last time"
    if previous.base != base:
        return "broadened: the base is new"
    if previous.inputs.definition != inputs.definition:
        return "its definition changed"
    if previous.inputs.toolchain != inputs.toolchain:
        return "the toolchain or the installed packages changed"
    if changes:
        return min(changes, key=lambda change: not change.startswith("broadened"))
    return "it has failed on equal inputs" if previous.inputs == inputs else "the commit changed"


def _would_fail_again(earlier: Evidence) -> bool:
    """None of its failures is the environment's, or of a cause that the log does not show."""
    symptoms = [symptom for step in earlier.steps for symptom in step.diagnosis.symptoms]
    is_plain = all(symptom.failure_class is not FailureClass.UNKNOWN and not symptom.flake_hint for symptom in symptoms)
    return _outlives_a_pass(earlier) and _lasting(earlier) == earlier and is_plain and not earlier.timed_out


def _outlives_a_pass(earlier: Evidence) -> bool:
    """After a failure that was the environment's, a pass is a recovery."""
    return earlier.outcome is Outcome.FAILED and any(step.diagnosis.symptoms for step in _lasting(earlier).steps)


def _lasting(earlier: Evidence) -> Evidence:
    def lasts(symptom: Symptom) -> bool:
        is_outside = symptom.failure_class in ENVIRONMENT_CLASSES or symptom.rule == "module-not-found"
        return not is_outside and not could_not_connect(symptom)

    steps = (
        replace(step, diagnosis=replace(step.diagnosis, symptoms=tuple(filter(lasts, step.diagnosis.symptoms))))
        for step in earlier.steps
    )
    return replace(earlier, steps=tuple(steps))


def _failing_tests(evidence: Evidence) -> set[str]:
    return {symptom.test for step in evidence.steps for symptom in step.diagnosis.symptoms if symptom.test}
