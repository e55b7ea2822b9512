"""Diagnoses as a JSON document."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ci_resolver.domain.diagnosis import Explanation, FailureClass, Outcome, Symptom

if TYPE_CHECKING:
    from ci_resolver.render.shapes import diagnoses as shapes


def explain_document(explanations: Sequence[Explanation]) -> shapes.ExplainDocument:
    return {"schema": 1, "diagnoses": list(map(_diagnosis, explanations, earlier_twins(explanations)))}


def earlier_twins(explanations: Sequence[Explanation]) -> list[int | None]:
    """For each, the position of the first one that failed in the same way, as matrix legs do."""
    first: dict[frozenset[str | None], int] = {}
    twins: list[int | None] = []
    for position, explanation in enumerate(explanations):
        signatures = frozenset(symptom.signature for symptom in explanation.diagnosis.symptoms)
        twin = first.setdefault(signatures, position)
        twins.append(twin if twin != position and signatures and None not in signatures else None)
    return twins


def _diagnosis(explanation: Explanation, twin: int | None) -> shapes.Diagnosis:
    diagnosis = explanation.diagnosis
    first, counts = next(iter(diagnosis.symptoms), None), diagnosis.counts
    unexplained = None if diagnosis.outcome is Outcome.PASSED else FailureClass.UNKNOWN
    return {
        "source": explanation.source,
        "job": explanation.job,
        "same_as": twin,
        "outcome": diagnosis.outcome,
        "class": first.failure_class if first else unexplained,
        "retryable": first is not None and first.retryable,
        "rule": first.rule if first else None,
        "signature": first.signature if first else None,
        "advice": first.advice if first else None,
        "reproduce": diagnosis.reproduce,
        "first_error": first_error(first) if first else None,
        "excerpt": [{"line": line.line, "text": line.text} for line in (first.excerpt if first else ())],
        "further": [
            {
                **first_error(symptom),
                "class": symptom.failure_class,
                "rule": symptom.rule,
                "signature": symptom.signature,
                "tests": failing_tests([symptom]),
            }
            for symptom in diagnosis.symptoms[1:]
        ],
        "tests": failing_tests(diagnosis.symptoms),
        "counts": {"tests": counts.tests, "failed": counts.failed, "skipped": counts.skipped} if counts else None,
    }


def failing_tests(symptoms: Sequence[Symptom]) -> list[str]:
    return list(dict.fromkeys(symptom.test for symptom in symptoms if symptom.test))


def first_error(symptom: Symptom) -> shapes.FirstError:
    place = symptom.location
    return {
        "line": symptom.error.line,
        "text": symptom.error.text,
        "path": place.path if place else None,
        "path_line": place.line if place else None,
    }
