"""Whose failure it is."""

from dataclasses import dataclass
from math import comb

from ci_resolver.domain.diagnosis import NO_LOG, FailureClass
from ci_resolver.domain.evidence import Side
from ci_resolver.domain.policy import Owner
from ci_resolver.policy.evidence.cases import ENVIRONMENT_CLASSES, Case, Tally, could_not_connect
from ci_resolver.policy.evidence.results import is_on_changed_line

_NOTHING_TO_RUN = ("no-tests", "pytest-path-missing", "npm-script-missing", "make-target-missing")
_BY_CHANCE = 0.05
UNRELATED_CHANGES = 2
_OWN_DEPENDENCIES = "Give the check a `setup` command in ci-resolver.toml, so that each side installs its own."


@dataclass(frozen=True)
class Attribution:
    owner: Owner
    failure_class: FailureClass
    reason: str
    advice: str = ""


def attribute(case: Case) -> Attribution:
    if case.symptom.rule == NO_LOG:
        return _unknown(
            case, "Nothing shows why it failed.", "Look at the job on the forge, or push again for a new log."
        )
    if case.symptom.failure_class is FailureClass.STALE:
        reason = "It has no result of its own, so nothing is known about what it checks."
        return Attribution(Owner.ENVIRONMENT, FailureClass.STALE, reason, "Have it run again.")
    if source := case.trials.change.source:
        kind = case.symptom.failure_class
        owner = Owner.ENVIRONMENT if kind in ENVIRONMENT_CLASSES else Owner.UNKNOWN
        advice = (kind is not FailureClass.TEST and case.symptom.advice) or "Find its cause from the first error."
        return Attribution(owner, kind, f"It was reported by {source}, and its log is all that is known.", advice)
    if case.symptom.failure_class in ENVIRONMENT_CLASSES:
        return _from_outside(case)
    if case.at_head.passed or (case.at_base.failed and case.at_base.passed):
        return _intermittent(case)
    if case.at_base.failed:
        return _on_both_sides(case)
    if case.at_base.otherwise:
        return _in_a_new_way(case)
    # Where the base passes, several Changes to what a test reaches may each have broken it.
    is_within_reach = case.near_the_diff and case.paths if case.at_base.passed else case.in_changed_file
    if len(case.elsewhere) >= UNRELATED_CHANGES and not is_within_reach:
        return _on_other_changes(case)
    if case.at_base.passed:
        return _only_at_head(case)
    return _base_not_seen(case)


def _from_outside(case: Case) -> Attribution:
    symptom, change = case.symptom, case.trials.change
    only_at_head = case.at_base.passed > 0 and not case.at_base.failed and not case.at_head.passed
    asked_for = symptom.failure_class in (FailureClass.DEPENDENCY, FailureClass.COMPATIBILITY)
    names_a_changed_file = any(path in symptom.error.text for path in change.paths)
    if only_at_head and not symptom.retryable and (asked_for or names_a_changed_file):
        return Attribution(Owner.CHANGE, symptom.failure_class, f"It {_record(case)}.", symptom.advice)
    if case.at_head.passed:
        reason, advice = "It passed when it was repeated.", "Run `ci-resolver resolve` again."
    else:
        reason, advice = f"It {_record(case)}.", symptom.advice
        naming = (hunk for hunk in change.hunks if symptom.code and any(symptom.code in line for line in hunk.added))
        if only_at_head and (hunk := next(naming, None)):
            advice = (
                f"Install {symptom.code}, or correct its name: the Change brings it in at {hunk.path}:{hunk.start}."
            )
    where = "in CI" if case.trials.check.on_ci else "on this machine"
    return Attribution(
        Owner.ENVIRONMENT, symptom.failure_class, f"The check could not do its work {where}. {reason}", advice
    )


def _intermittent(case: Case) -> Attribution:
    head, base = case.at_head, case.at_base
    more_often = _chance_of_such_a_gap(head, base) < _BY_CHANCE
    if base.failed or base.otherwise:
        brought_in = more_often and not head.passed and case.near_the_diff
    else:
        touched = case.in_changed_file or (case.near_the_diff and head.failed > 1)
        brought_in = base.passed > 0 and (more_often or touched)
    if brought_in and not case.only_prose_changed:
        return _the_changes(case, f"It {_record(case)}: the Change made it unreliable.")
    if not base.runs and not case.only_prose_changed:
        reason = f"It {_record(case)}, so the Change may be what made it unreliable."
        return _unknown(case, reason, "Run the check on the base several times.")
    return _flake(case, f"Equal inputs both failed and passed. It {_record(case)}.")


def _on_both_sides(case: Case) -> Attribution:
    symptom, diagnosis, change = case.symptom, case.result.diagnosis, case.trials.change
    if case.result.timed_out:
        reason = "It reaches its time limit on the base too."
        advice = "Raise the check's `timeout` in ci-resolver.toml, or start what it is waiting for."
        return Attribution(Owner.ENVIRONMENT, FailureClass.INFRASTRUCTURE, reason, advice)
    if _needs_an_absent_package(case):
        reason = f"{symptom.code} is not installed here. It {_record(case)}."
        advice = "Install the project's dependencies, then run `ci-resolver resolve` again."
        return Attribution(Owner.ENVIRONMENT, FailureClass.MISSING_CAPABILITY, reason, advice)
    if could_not_connect(symptom):
        reason = f"It needs something on the network that it cannot reach from here. It {_record(case)}."
        advice = "Start the service that it needs, or get online, then run `ci-resolver resolve` again."
        return Attribution(Owner.ENVIRONMENT, symptom.failure_class, reason, advice)
    if _shares_edited_dependencies(case):
        reason = (
            "It fails on the base too, but that proves nothing: both sides ran with the same installed packages, "
            f"and the Change edits {', '.join(change.dependency_edits)}."
        )
        return _unknown(case, reason, _OWN_DEPENDENCIES)
    furthest = next(
        (run.results[case.key] for run in case.trials.on(Side.HEAD, thorough=True) if case.key in run.results),
        case.result,
    )
    if furthest.diagnosis.no_test_ran:
        advice = "Make the command run its tests in a fresh clone: install the project, or add its build step."
        return _unknown(case, "No test ran, here or on the base, so nothing is known about the Change.", advice)
    if symptom.signature is None:
        reason = "It fails on the base too, but prints nothing by which to tell whether for the same reason."
        return _unknown(case, reason, "Make the check print its error, or name its test report in ci-resolver.toml.")
    digests = {trial.results[case.key].diagnosis.digest for trial in case.same_on_base}
    if not diagnosis.complete and diagnosis.digest not in digests:
        reason = "The base has this error too, but the rest of the output differs and may hold a new failure."
        return _unknown(case, reason, "Compare the two logs, or name the check's test report in ci-resolver.toml.")
    if not change.paths:
        reason = f"There is no Change: this is {change.base_ref} as it stands. It {_at_head(case.at_head)}."
        return Attribution(
            Owner.BASE, symptom.failure_class, reason, "Run `ci-resolver triage` to find the commit that broke it."
        )
    reason = f"It fails in the same way on {_base_seen(case)}, without the Change."
    return Attribution(Owner.BASE, symptom.failure_class, reason, f"Fix it on {change.base_ref}.")


def _in_a_new_way(case: Case) -> Attribution:
    if case.wording_varies:
        reason = "It fails on the base too, and its error differs on every run, so the two cannot be compared."
        return _unknown(case, reason, "Fix it on the base, or make its error the same each time.")
    return _the_changes(case, "It fails on the base too, but in another way: this error is new.")


def _only_at_head(case: Case) -> Attribution:
    hint = case.symptom.flake_hint
    if hint and not case.near_the_diff and _chance_of_such_a_gap(case.at_head, case.at_base) >= _BY_CHANCE:
        return _flake(case, f"Suspected only: it is far from the diff, and its log points to a {hint} problem.")
    return _the_changes(case, f"It {_record(case)}.")


def _on_other_changes(case: Case) -> Attribution:
    reason = f"It fails in the same way on the unrelated Changes {' and '.join(case.elsewhere)}"
    if case.at_base.passed:
        return _flake(case, f"Suspected only: {reason[0].lower()}{reason[1:]}, though it passed on the base.")
    advice = f"Fix it on {case.trials.change.base_ref}."
    return Attribution(Owner.BASE, case.symptom.failure_class, f"{reason}; the base was not observed.", advice)


def _base_not_seen(case: Case) -> Attribution:
    missing = next((trial.evidence.problem for trial in case.base if trial.is_missing), None)
    if case.trials.check.added:
        return _the_changes(case, "The Change adds this check.")
    if is_on_changed_line(case.symptom, case.trials.change):
        return _the_changes(case, "The error is on a line that the Change wrote.")
    place = case.symptom.location
    if case.symptom.failure_class is FailureClass.LINT and place and not place.line and case.in_changed_file:
        return _the_changes(case, "It is about a file that the Change edits.")
    why = missing or "its run stopped at another failure first"
    return _unknown(case, f"Likely this Change; base not observed: {why}.", "Get the check to run on the base.")


def _the_changes(case: Case, reason: str) -> Attribution:
    failure_class, stale = case.symptom.failure_class, case.trials.change.stale_dependencies
    if failure_class is FailureClass.LINT:
        return Attribution(Owner.CHANGE, failure_class, reason)
    if _shares_edited_dependencies(case) and (stale or _needs_an_absent_package(case)):
        lagging = stale[0] if stale else f"{case.symptom.code} is not installed"
        advice = "Install the Change's dependencies, then run `ci-resolver resolve` again."
        return _unknown(case, f"{reason} The installed packages may be the cause: {lagging}.", advice)
    if case.trials.check.edited and case.symptom.rule in _NOTHING_TO_RUN:
        reason = "The Change edits this check, and the base's wording of it no longer finds what it ran."
        advice = "If that is meant, a maintainer has to accept it. To check the new wording alone, pass --config."
        return _unknown(case, reason, advice)
    is_setup = case.key.step == 0 and case.trials.check.setup is not None
    return Attribution(Owner.CHANGE if is_setup else Owner.CODE, failure_class, reason)


def _flake(case: Case, reason: str) -> Attribution:
    how = "the job on the forge" if case.trials.check.on_ci else f"it with `{case.result.command}`"
    advice = f"Rerun {how}, and fix what makes it unreliable. A pass does not erase this."
    return Attribution(Owner.FLAKE, FailureClass.FLAKY, reason, advice)


def _unknown(case: Case, reason: str, advice: str) -> Attribution:
    return Attribution(Owner.UNKNOWN, case.symptom.failure_class, reason, advice)


def _shares_edited_dependencies(case: Case) -> bool:
    change, symptom = case.trials.change, case.symptom
    if not change.dependency_edits or case.trials.check.setup is not None:
        return False
    if symptom.failure_class is FailureClass.LINT and symptom.tool:  # only its own version can matter
        edits = [hunk for hunk in change.hunks if hunk.path in change.dependency_edits]
        return any(symptom.tool in line for hunk in edits for line in (*hunk.added, *hunk.removed, hunk.heading))
    return True


def _needs_an_absent_package(case: Case) -> bool:
    name = case.symptom.code
    if case.symptom.rule != "module-not-found" or not name or name.startswith((".", "/")):
        return False
    return name.replace("/", ".").split(".")[0] not in case.trials.change.own_modules


def _chance_of_such_a_gap(head: Tally, base: Tally) -> float:
    """Fisher's exact test: how likely the head is to get this many of the failures if the sides were alike."""
    at_head, failures = head.runs - head.passed, head.runs + base.runs - head.passed - base.passed
    ways = sum(comb(head.runs, n) * comb(base.runs, failures - n) for n in range(at_head, failures + 1))
    return ways / comb(head.runs + base.runs, failures)


def _record(case: Case) -> str:
    base, change = case.at_base, case.trials.change
    if not change.paths:
        return _at_head(case.at_head)
    if not base.runs:
        return f"{_at_head(case.at_head)}, and was not observed on the base"
    on_base = f"{base.runs - base.passed} of {base.runs} on {_base_seen(case)}"
    return f"{_at_head(case.at_head)}, and {on_base}"


def _base_seen(case: Case) -> str:
    seen, change = case.base[0].evidence, case.trials.change
    return (seen.ci and seen.ci.where) or f"{change.base_ref} ({change.base[:7]})"


def _at_head(head: Tally) -> str:
    return f"failed {head.runs - head.passed} of {head.runs} {'run' if head.runs == 1 else 'runs'} at the head"
