"""The class of a failure, from its line and from what surrounds that."""

import re
from collections import Counter
from typing import NamedTuple

from ci_resolver.diagnosis.jobs.choosing import OWN_FAILURES, STATED, is_in_an_assertion
from ci_resolver.diagnosis.jobs.dialects import PLAIN
from ci_resolver.diagnosis.jobs.marks import CLEAR
from ci_resolver.diagnosis.jobs.study import Study
from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass

_BLOCK_BEFORE, _BLOCK_AFTER = 4, 12
_OUTAGE_WITHIN = 30
_FEW_TESTS = 4
_NOT_A_TESTS_FAULT = (FailureClass.INFRASTRUCTURE, FailureClass.COMPATIBILITY)
# One wait that ran out, or a port that was taken. A watchdog that stops a hung suite is not among them.
_BAD_LUCK = re.compile(
    r"[Tt]imed out (?:while )?waiting for|Timeout of \d+ms exceeded"
    r"|EADDRINUSE|[Aa]ddress already in use|SocketTimeoutException"
)
_TEST_HEADING_WITHIN = 200
_OF_THE_CODE = (*OWN_FAILURES, FailureClass.DEPENDENCY)
_ABOUT_TESTS = re.compile(r"(?i)(?:\b|_)tests?(?:\b|_).*\bfail|\bregression\b")
_BY_COMMAND = (
    (FailureClass.SECURITY, re.compile(r"audit|trivy|grype|snyk|gitleaks|bandit|vuln")),
    (FailureClass.LINT, re.compile(r"lint|fmt\b|format|prettier|spell|style|pre-commit|flake8|rubocop|licen[cs]e")),
    (FailureClass.TEST, re.compile(r"(?:\b|_|py)tests?(?:\b|_)|\b(?:r?spec|jest|mocha|tox|e2e)\b")),
)


class Classified(NamedTuple):
    failure_class: FailureClass
    rule: Rule | None = None  # the one that settles the class
    retryable: bool = False


def classify(study: Study, n: int) -> Classified:
    own = study.marks[n].rule
    if own and own in study.own_rules:
        return Classified(own.failure_class, own, own.retryable)
    if _is_in_a_test(study, n):
        return _of_a_test(study, n)
    stated = own if own and own.kind in STATED and own.failure_class is not FailureClass.UNKNOWN else None
    root = _root_behind(study, n, stated)
    if rule := root or stated:
        return Classified(rule.failure_class, rule, rule.retryable and _is_alone(study, n))
    return Classified(_from_context(study, n), own if own and own.kind is not Kind.ROOT else None)


def _root_behind(study: Study, n: int, stated: Rule | None) -> Rule | None:
    """TrackedFailure with the environment that this error only wraps."""
    span, own = study.span_around(n), study.marks[n].rule
    about_fetching = own is not None and own.failure_class is FailureClass.DEPENDENCY
    has_answered = re.search(r"from versions: \d", study.transcript.texts[n])
    if about_fetching and own and not has_answered and (own.follows_outage or own.kind is not Kind.ROOT):
        attempts = study.ruled(max(span.start, n - _OUTAGE_WITHIN), min(span.end, n + _OUTAGE_WITHIN), Kind.ROOT)
        if outage := next((rule for _, rule in attempts if rule.retryable), None):
            return outage
    # Registries refuse a version that they already have with the status of a refused credential.
    for _, rule in study.ruled(n, n + 2, Kind.ROOT, Kind.CAUSE):
        if rule.failure_class is FailureClass.RELEASE:
            return rule
    if own and own.kind is Kind.ROOT:
        return own
    if (
        stated
        and stated.kind is Kind.CAUSE
        and stated.failure_class not in (FailureClass.BUILD, FailureClass.DEPENDENCY)
    ):
        return None
    nearby = study.ruled(max(span.start, n - _BLOCK_BEFORE), min(span.end, n + _BLOCK_AFTER), Kind.ROOT)
    roots = [
        (abs(m - n), rule)
        for m, rule in nearby
        if study.marks[m].strength == CLEAR and not is_in_an_assertion(study, m)
    ]
    return min(roots, key=lambda root: root[0])[1] if roots else None


def _of_a_test(study: Study, n: int) -> Classified:
    """What a test does with the network or with permissions is its own business, unless it died of it."""
    span, own, texts = study.span_around(n), study.marks[n].rule, study.transcript.texts
    last = min(span.end, n + _BLOCK_AFTER)
    asserts = study.has_cue(n - 3, last, "assertion") or is_in_an_assertion(study, min(last, n + 3))
    roots = [] if asserts else [(m, rule) for m, rule in study.ruled(n, last, Kind.ROOT)]
    for m, rule in roots:
        if study.has_cue(m, m, "exception") and rule.failure_class in _NOT_A_TESTS_FAULT:
            return Classified(rule.failure_class, rule)
    is_unlucky = any(rule.retryable for _, rule in roots) or any(map(_BAD_LUCK.search, texts[n : last + 1]))
    retryable = is_unlucky and _is_alone(study, n) and _failing_tests(study, n) <= _FEW_TESTS
    return Classified(FailureClass.TEST, own if own and own.kind is not Kind.ROOT else None, retryable)


def _failing_tests(study: Study, n: int) -> int:
    """Headings of one form: runners repeat each failure in another."""
    span = study.span_around(n)
    forms = Counter(rule.id for _, rule in study.ruled(span.start, span.end, Kind.SUBJECT))
    return max(forms.values(), default=1)


def _is_in_a_test(study: Study, n: int) -> bool:
    span, own = study.span_around(n), study.marks[n].rule
    if own and own.kind in STATED and own.failure_class is not FailureClass.UNKNOWN:
        if own.failure_class in (FailureClass.TEST, FailureClass.LINT, FailureClass.STALE):
            return own.failure_class is FailureClass.TEST
        if own.failure_class is FailureClass.INFRASTRUCTURE or not study.has_cue(n, n, "exception"):
            return False
    before = list(study.ruled(max(span.start, n - _TEST_HEADING_WITHIN), n, Kind.SUBJECT, Kind.SUMMARY, Kind.SUCCESS))
    return bool(before) and (before[-1][1].kind, before[-1][1].failure_class) == (Kind.SUBJECT, FailureClass.TEST)


def _is_alone(study: Study, n: int) -> bool:
    """A rerun cures nothing if the code has a failure of its own in the same job."""
    return not any(
        abs(m - n) > _BLOCK_AFTER
        and (rule.failure_class is FailureClass.LINT or study.has_cue(m, m, "assertion", "placed_error"))
        for span in study.layout.failed
        for m, rule in study.ruled(span.start, span.end, Kind.CAUSE)
        if rule.failure_class in (FailureClass.TEST, FailureClass.BUILD, FailureClass.LINT)
    )


def _from_context(study: Study, n: int) -> FailureClass:
    span = study.span_around(n)
    later = study.ruled(n + 1, span.end, *STATED)
    earlier = reversed(list(study.ruled(max(span.start, n - _BLOCK_AFTER), n, *STATED, Kind.HINT)))
    if study.has_cue(n - 1, n + 3, "diff"):
        return FailureClass.LINT
    for _, rule in (*later, *earlier):
        if rule.failure_class in _OF_THE_CODE:
            return rule.failure_class
    if study.has_cue(n, n, "fail_mark", "numbered") or _ABOUT_TESTS.search(study.transcript.texts[n]):
        return FailureClass.TEST
    command = (span.command or "").strip().rpartition("\n")[2]
    by_command = (failure_class for failure_class, words in _BY_COMMAND if words.search(command))
    # What a job's own script complains of is a broken script or a policy of the repository.
    return next(by_command, FailureClass.UNKNOWN if study.layout.dialect is PLAIN else FailureClass.BUILD)
