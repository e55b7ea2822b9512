"""Whether a job failed, and which line says why."""

from ci_resolver.diagnosis.jobs.dialects import PLAIN
from ci_resolver.diagnosis.jobs.marks import CLEAR, LIKELY
from ci_resolver.diagnosis.jobs.study import Study
from ci_resolver.diagnosis.rules.model import Kind
from ci_resolver.domain.diagnosis import FailureClass, Outcome

_ENDED_FROM_OUTSIDE = (FailureClass.STALE, FailureClass.INFRASTRUCTURE)
STATED = (Kind.CAUSE, Kind.SUBJECT, Kind.SUMMARY)
OWN_FAILURES = (FailureClass.TEST, FailureClass.BUILD, FailureClass.LINT, FailureClass.SECURITY)
_DETAILS_WITHIN = 3
_WENT_ON = 25
_CLOSING_LINES = 10


def outcome_of(study: Study) -> Outcome:
    """As the CI system states it; else as the tools do. Silence is no pass."""
    if study.layout.outcome is not Outcome.UNKNOWN:
        return study.layout.outcome
    marks, last = study.marks, len(study.marks) - 1
    succeeded = max((n for n, _ in study.ruled(0, last, Kind.SUCCESS)), default=-1)
    stated = any(
        rule.kind is not Kind.CAUSE or rule.failure_class in (FailureClass.BUILD, FailureClass.LINT)
        for _, rule in study.ruled(0, last, Kind.ROOT, *STATED)
        if rule.kind is Kind.SUMMARY or rule.failure_class in OWN_FAILURES
    )
    # A coverage floor, for one, is reported before the runner says that its tests passed.
    stated = stated or any(text.startswith(("FAIL ", "FAIL:", "FAILED ")) for text in study.transcript.texts)
    after_success = any(mark.strength >= LIKELY for mark in marks[succeeded + 1 :])
    if stated or after_success or study.has_cue(max(succeeded + 1, last - _CLOSING_LINES), last, "exit"):
        return Outcome.FAILED
    # A log that has no end, or starts something new after the last success, was cut off.
    is_whole = study.layout.dialect is PLAIN and not study.has_cue(succeeded + 1, last, "begins")
    return Outcome.PASSED if succeeded >= 0 and is_whole else Outcome.UNKNOWN


def first_error(study: Study, ranked: list[int]) -> int | None:
    """The ranker's choice, unless something that is known for certain overrules it."""
    for span in study.layout.failed if study.own_rules else ():
        for n, rule in study.ruled(span.start, span.end, Kind.ROOT):
            if rule in study.own_rules:
                return n
    if not ranked:
        return None
    best = ranked[0]
    span, mark = study.span_around(best), study.marks[best]
    for n, rule in study.ruled(span.start, span.end, Kind.ROOT):
        if rule.id == "disk-full" and not is_in_an_assertion(study, n) and not study.has_cue(n, n, "logged", "passing"):
            return n
    stated = [(n, rule) for n, rule in study.ruled(span.start, span.end, *STATED) if rule.failure_class in OWN_FAILURES]
    if mark.rule and mark.rule.retryable:
        # A step that went on for long after a failed download, to an error of its own, did not die of the download.
        last_outage = max(n for n, rule in study.ruled(best, max(best, span.end), *Kind) if rule.retryable)
        later = {n for n, rule in stated if n > last_outage + _WENT_ON and rule.kind is Kind.CAUSE}
        best = next((n for n in ranked if n in later), best)
        mark = study.marks[best]
    has_failed_itself = any(abs(n - best) <= 2 or (rule.kind is Kind.SUMMARY and n > best) for n, rule in stated)
    if not has_failed_itself and (mark.kind is not Kind.ROOT or mark.strength < CLEAR):
        closing = study.ruled(span.end - _CLOSING_LINES, span.end, Kind.ROOT, Kind.CAUSE, Kind.SUMMARY)
        if ended := [n for n, rule in closing if rule.failure_class in _ENDED_FROM_OUTSIDE]:
            return ended[0]
    if mark.kind is Kind.SUMMARY or (mark.kind is None and study.has_cue(best, best, "some_wrong", "exit")):
        # A total, or a cancellation, says only that something failed: work back to what.
        named = {n for n, rule in stated if rule.kind is not Kind.SUMMARY}
        best = next((n for n in ranked if n in named), best)
    return clearest_near(study, best)


def clearest_near(study: Study, n: int) -> int:
    """The ranker finds the place. Below a heading, or beside a line that says nothing, another is better to quote."""
    marks, span = study.marks, study.span_around(n)
    if marks[n].strength < LIKELY and n not in study.transcript.annotated:
        around = range(max(span.start, n - 2), min(span.end, n + 2, len(marks) - 1) + 1)
        n = max(
            (n, *around), key=lambda m: marks[m].strength + (m in study.transcript.annotated - study.layout.own_lines)
        )
    if marks[n].kind in (Kind.ROOT, Kind.CAUSE):
        return n
    details = study.ruled(n + 1, min(span.end, n + _DETAILS_WITHIN), Kind.ROOT, Kind.CAUSE)
    return next((m for m, _ in details if marks[m].strength == CLEAR), n)


def is_in_an_assertion(study: Study, n: int) -> bool:
    return study.has_cue(n - 3, n, "assertion") or any(
        "AssertionError" in line.text for line in study.transcript.lines(n - 3, n + 1)
    )
