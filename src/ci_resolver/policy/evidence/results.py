"""What one run says about one failure."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from ci_resolver.domain.change import Change
from ci_resolver.domain.diagnosis import Frame, Outcome, Symptom
from ci_resolver.domain.evidence import Evidence, Side, StepResult
from ci_resolver.domain.stored import stored_as
from ci_resolver.runners import runner_for


@stored_as("Key")
@dataclass(frozen=True)
class Key:
    """Names a failure across runs: a test by its id, anything else by its file and signature."""

    step: int
    name: str
    tool: str | None
    is_test: bool
    occurrence: int = 0  # a file can hold the same finding twice
    command: str = field(default="", compare=False)


class Seen(Enum):
    FAILED = auto()
    PASSED = auto()
    OTHERWISE = auto()  # its step failed with another error, and the log does not list everything
    NOT_REACHED = auto()


class RunResults:
    def __init__(self, evidence: Evidence, change: Change) -> None:
        self.evidence = evidence
        self.symptoms: dict[Key, list[Symptom]] = {}
        self.results: dict[Key, StepResult] = {}
        self._signatures: dict[Key, set[str | None]] = {}
        self._tools = [{symptom.tool for symptom in step.diagnosis.symptoms} for step in evidence.steps]
        occurrences: Counter[Key] = Counter()
        for result in evidence.steps:
            symptoms = [_across_renames(symptom, change) for symptom in result.diagnosis.symptoms]
            is_new = [evidence.run.side is not Side.BASE and is_on_changed_line(each, change) for each in symptoms]
            keys = {}
            # Of equal findings the base accounts for the first ones, so those on changed lines count last.
            for position in sorted(range(len(symptoms)), key=is_new.__getitem__):
                key = _key(result, symptoms[position])
                keys[position] = key if key.is_test else replace(key, occurrence=occurrences[key])
                occurrences[key] += 1
            for position, symptom in enumerate(result.diagnosis.symptoms):
                self.symptoms.setdefault(keys[position], []).append(symptom)
                self._signatures.setdefault(keys[position], set()).add(symptoms[position].signature)
                self.results[keys[position]] = result

    @property
    def is_missing(self) -> bool:
        return self.evidence.outcome is Outcome.UNKNOWN

    def signatures(self, key: Key) -> frozenset[str | None]:
        return frozenset(self._signatures.get(key, ()))

    def see(self, key: Key) -> Seen:
        if key in self.symptoms:
            return Seen.FAILED
        ran = [pair for pair in zip(self.evidence.steps, self._tools, strict=True) if pair[0].index == key.step]
        ran = [pair for pair in ran if pair[0].command == key.command] or ran
        if not ran or any(result.timed_out for result, _ in ran):
            return Seen.NOT_REACHED
        if self.evidence.run.only and key.is_test and any(_is_on_the_roll(key, result) for result, _ in ran):
            return Seen.PASSED  # though a threshold for coverage may then fail the step
        failed = [(result, tools) for result, tools in ran if not result.passed]
        related = [result for result, tools in failed if key.tool is None or key.tool in tools]
        if failed and not related:
            # Another tool failed. Ours is known to have run only if the step was taken apart.
            return Seen.PASSED if len(ran) > len(failed) else Seen.NOT_REACHED
        if any(self._stopped_before(key, result) or self._left_out(key, result) for result in related):
            return Seen.NOT_REACHED
        return Seen.PASSED if all(result.diagnosis.complete for result in related) else Seen.OTHERWISE

    def _left_out(self, key: Key, result: StepResult) -> bool:
        """A runner told to stop at its first failure may end as if it had run everything."""
        if not key.is_test or not result.roll or self.evidence.run.side not in (Side.HEAD, Side.FIX):
            return False
        name = re.split(r"[/\[.#]", re.split("::| > ", key.name)[-1])[0].strip()
        return not any(name in test for test in result.roll)

    def _stopped_before(self, key: Key, result: StepResult) -> bool:
        diagnosis = result.diagnosis
        if diagnosis.no_test_ran or not diagnosis.cut_short:
            return diagnosis.no_test_ran
        goes_on = runner_for(key.tool).goes_past_unloaded_file(thorough=self.evidence.run.thorough)
        unloaded = [symptom for symptom in diagnosis.symptoms if not symptom.test]
        file = re.split("::| > ", key.name)[0]
        is_elsewhere = all(not any(file in line.text for line in symptom.excerpt) for symptom in unloaded)
        return not (key.is_test and goes_on and diagnosis.complete and unloaded and is_elsewhere)


def _is_on_the_roll(key: Key, result: StepResult) -> bool:
    """And nothing that its runner reports could be this test's failure under another name."""
    name = re.split("::| > ", key.name)[-1]
    is_clean = all(each.test for each in result.diagnosis.symptoms if each.tool == key.tool)
    return is_clean and any(test.endswith(name) for test in result.roll or ())


def is_on_changed_line(symptom: Symptom, change: Change) -> bool:
    place = symptom.location
    if place is None or place.path not in change.paths:
        return False
    return place.path in change.added_paths or any(hunk.holds(place) for hunk in change.hunks if hunk.added)


def _key(result: StepResult, symptom: Symptom) -> Key:
    name = symptom.test or f"{symptom.location.path if symptom.location else ''} {symptom.signature or symptom.rule}"
    return Key(result.index, name, symptom.tool, bool(symptom.test), command=result.command)


def _across_renames(symptom: Symptom, change: Change) -> Symptom:
    """A failure in a renamed file, in a form that is the same before and after."""
    place, test = symptom.location, symptom.test or ""
    for old, new in change.renames:
        if (place and place.path in (old, new)) or test.startswith((old, new)):
            names = "|".join(map(re.escape, sorted((old, new), key=len, reverse=True)))
            wording = re.sub(rf"(?:{names})[:(\d,)]*", "", symptom.error.text)
            return replace(
                symptom,
                test=new + test.removeprefix(old) if test.startswith(old) else symptom.test,
                location=Frame(new, place.line) if place and place.path == old else place,
                signature=symptom.signature and f"{symptom.rule} {wording} {symptom.expected}",
            )
    return symptom
