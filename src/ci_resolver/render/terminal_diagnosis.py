"""Diagnoses, for a terminal."""

from collections.abc import Sequence

from ci_resolver.domain.diagnosis import Explanation, Outcome, Symptom
from ci_resolver.render.diagnosis_document import earlier_twins
from ci_resolver.render.screen import Screen, plural, shortened

_FURTHER_SHOWN = 8


def print_diagnoses(screen: Screen, explanations: Sequence[Explanation]) -> None:
    twins = earlier_twins(explanations)
    needs_room = False
    for position, explanation in enumerate(explanations):
        diagnosis = explanation.diagnosis
        if twins[position] is not None:
            continue
        if needs_room or (position and diagnosis.symptoms):
            screen.line()
        needs_room = bool(diagnosis.symptoms)
        counts = diagnosis.counts
        tally = f"  {plural(counts.tests, 'test')}, {counts.failed} failed, {counts.skipped} skipped" if counts else ""
        outcome = (diagnosis.outcome.upper(), f"bold {_colour(diagnosis.outcome)}")
        screen.line(outcome, f"  {_name(explanation)}", (tally, "dim"))
        if alike := [_name(other) for other, twin in zip(explanations, twins, strict=True) if twin == position]:
            screen.field("Likewise", ", ".join(alike))
        if diagnosis.symptoms:
            _symptoms(screen, diagnosis.symptoms, diagnosis.reproduce)
        elif diagnosis.outcome is not Outcome.PASSED:
            screen.line("It shows neither an error nor that it passed. It may be cut off.")


def _name(explanation: Explanation) -> str:
    return explanation.job or explanation.source


def _symptoms(screen: Screen, symptoms: Sequence[Symptom], reproduce: str | None) -> None:
    first, further = symptoms[0], symptoms[1:]
    screen.field("Error", (shortened(first.error.text, 400), "red"), (f"  line {first.error.line}", "dim"))
    screen.field(
        "Class", (first.failure_class.value, "bold"), ", retryable" * first.retryable, (f"  rule {first.rule}", "dim")
    )
    if first.location:
        screen.field("Where", first.location.path + (f":{first.location.line}" if first.location.line else ""))
    for label, text in (("Test", first.test), ("Expected", first.expected), ("Advice", first.advice)):
        if text:
            screen.field(label, shortened(text, 300))
    if reproduce:
        screen.field("Reproduce", shortened(reproduce, 300), wrap=False)
    if first.excerpt:
        screen.line()
    for line in first.excerpt:
        is_error = line.line == first.error.line
        screen.field(f"{'>' if is_error else ' '}{line.line:>8}", (line.text[:300], "red" * is_error), wrap=False)
    if further:
        screen.line()
    for number, symptom in enumerate(further[:_FURTHER_SHOWN]):
        subject = f"{symptom.test}: " if symptom.test else ""
        where = (f"  line {symptom.error.line}", "dim")
        screen.field("" if number else "Further", subject + shortened(symptom.error.text, 160), where)
    if len(further) > _FURTHER_SHOWN:
        screen.field("", (f"… and {len(further) - _FURTHER_SHOWN} more, all in `--format json`", "dim"))


def _colour(outcome: Outcome) -> str:
    match outcome:
        case Outcome.PASSED:
            return "green"
        case Outcome.FAILED:
            return "red"
        case Outcome.UNKNOWN:
            return "yellow"
