"""What one run says about one failure."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

from ci_resolver.domain.change import Change
from ci_resolver.domain.diagnosis import Outcome, Symptom
from ci_resolver.domain.evidence import Evidence, StepResult


@dataclass(frozen=True)
class Key:
    """Names a failure across runs: a test by its id, anything else by its signature."""

    step: int
    name: str
    tool: str | None
    occurrence: int = 0  # a file can hold the same finding twice


class Seen(Enum):
    FAILED = auto()
    PASSED = auto()
    OTHERWISE = auto()  # its step failed with another error, and the log does not list everything
    NOT_REACHED = auto()


class Reading:
    def __init__(self, evidence: Evidence, change: Change) -> None:
        self.evidence = evidence
        self.symptoms: dict[Key, list[Symptom]] = {}
        self.results: dict[Key, StepResult] = {}
        self._tools = [{symptom.tool for symptom in step.diagnosis.symptoms} for step in evidence.steps]
        occurrences: Counter[Key] = Counter()
        for result in evidence.steps:
            symptoms = result.diagnosis.symptoms
            keys = {}
            # Of equal findings the base accounts for the first ones, so those on changed lines count last.
            for position in sorted(range(len(symptoms)), key=lambda n: is_on_changed_line(symptoms[n], change)):
                symptom = symptoms[position]
                key = Key(result.index, symptom.test or symptom.signature or symptom.rule, symptom.tool)
                keys[position] = key if symptom.test else Key(key.step, key.name, key.tool, occurrences[key])
                occurrences[key] += 1
            for position, symptom in enumerate(symptoms):
                self.symptoms.setdefault(keys[position], []).append(symptom)
                self.results[keys[position]] = result

    @property
    def is_missing(self) -> bool:
        return self.evidence.outcome is Outcome.UNKNOWN

    def signatures(self, key: Key) -> frozenset[str | None]:
        return frozenset(symptom.signature for symptom in self.symptoms.get(key, ()))

    def see(self, key: Key) -> Seen:
        if key in self.symptoms:
            return Seen.FAILED
        ran = [pair for pair in zip(self.evidence.steps, self._tools, strict=True) if pair[0].index == key.step]
        if not ran or any(result.timed_out for result, _ in ran):
            return Seen.NOT_REACHED
        failed = [(result, tools) for result, tools in ran if not result.passed]
        related = [result for result, tools in failed if key.tool is None or key.tool in tools]
        if failed and not related:
            # Another tool failed. Ours is known to have run only if the step was taken apart.
            stopped = any(result.diagnosis.cut_short and None in tools for result, tools in failed)
            return Seen.PASSED if len(ran) > len(failed) and not stopped else Seen.NOT_REACHED
        if any(result.diagnosis.cut_short or result.diagnosis.no_test_ran for result in related):
            return Seen.NOT_REACHED
        return Seen.PASSED if all(result.diagnosis.complete for result in related) else Seen.OTHERWISE


def is_on_changed_line(symptom: Symptom, change: Change) -> bool:
    place = symptom.location
    if place is None or place.path not in change.paths:
        return False
    return place.path in change.added_paths or any(hunk.holds(place) for hunk in change.hunks)
