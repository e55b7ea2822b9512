"""Diagnoses as a JSON document."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ci_resolver.domain.diagnosis import Diagnosis, FailureClass, Outcome, Symptom

if TYPE_CHECKING:
    from ci_resolver.render import shapes


def explain_document(diagnoses: Sequence[tuple[str, Diagnosis]]) -> shapes.ExplainDocument:
    return {"schema": 1, "diagnoses": [_diagnosis(source, diagnosis) for source, diagnosis in diagnoses]}


def _diagnosis(source: str, diagnosis: Diagnosis) -> shapes.Diagnosis:
    first, counts = next(iter(diagnosis.symptoms), None), diagnosis.counts
    unexplained = None if diagnosis.outcome is Outcome.PASSED else FailureClass.UNKNOWN
    return {
        "source": source,
        "outcome": diagnosis.outcome,
        "class": first.failure_class if first else unexplained,
        "retryable": bool(first) and all(symptom.retryable for symptom in diagnosis.symptoms),
        "rule": first.rule if first else None,
        "signature": first.signature if first else None,
        "advice": first.advice if first else None,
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
