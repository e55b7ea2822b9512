"""What the rules and the cues say about each line."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from threading import Thread
from typing import Any, NamedTuple

from ci_resolver.diagnosis.jobs.cues import CUES, mask
from ci_resolver.diagnosis.rules.catalogue import RULES
from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.runners.shared.patterns import pattern_set

QUIET, FAINT, LIKELY, CLEAR = range(4)

_PRECEDENCE = (Kind.NOISE, Kind.ROOT, Kind.CAUSE, Kind.SUBJECT, Kind.SUMMARY, Kind.SUCCESS, Kind.HINT)
_LOUD = mask("labelled", "placed_error", "exception", "fail_mark")
_FAINT = mask(
    "numbered",
    "assertion",
    "crash",
    "error_word",
    "fail_word",
    "refusal",
    "demand",
    "placed",
    "diff",
    "warning",
    "exit",
)
_ASIDE = mask("aside")
_ASIDE_ENDS = re.compile(r"Failures:|Finished in |=+ |--$|-- Docs: |FAILURES!|ERRORS!|OK, but|There (?:was|were) ")
_LONGEST_ASIDE = 2000
_GROUP = 12
_RECOVERY_WITHIN = 10
# Most of the bytes of many logs, and never the only line that a rule matches.
_BULK = (b"at ", b"Download", b"[INFO] Download", b"Progress (", b"Compiling ", b"Requirement already", "✓".encode())
_HARMLESS = mask("passing", "none_wrong", "echo")


class Mark(NamedTuple):
    rule: Rule | None = None
    cues: int = 0
    strength: int = QUIET

    @property
    def kind(self) -> Kind | None:
        return self.rule.kind if self.rule else None


UNMARKED = Mark()


def mark_lines(texts: Sequence[str], own_rules: Sequence[Rule] = ()) -> list[Mark]:
    """A repository's own rules come before all that ship."""
    rows = {text: text.encode() for text in dict.fromkeys(texts)}
    telling = b"\n".join([row for row in rows.values() if not row.lstrip().startswith(_BULK)])
    rules = [*own_rules, *sorted(_present_in(telling), key=lambda rule: _PRECEDENCE.index(rule.kind))]
    match = pattern_set([*CUES.values(), *(rule.pattern for rule in rules)]).Match
    by_hits: dict[tuple[int, ...], Mark] = {(): UNMARKED}
    by_text: dict[str, Mark] = {}
    for text, row in rows.items():
        hits = tuple(match(row) or ())
        by_text[text] = by_hits.get(hits) or by_hits.setdefault(hits, _mark(hits, rules, own_rules))
    return _in_context(texts, [by_text[text] for text in texts], own_rules)


def _present_in(text: bytes) -> Iterator[Rule]:
    """One automaton for all the rules takes far longer to warm up than several small ones."""
    found: dict[int, list[Rule]] = {}

    def search(numbers: range) -> None:
        for number in numbers:
            group, matcher = groups[number]
            found[number] = [group[hit] for hit in sorted(matcher.Match(text) or ())]

    # RE2 lets go of the interpreter's lock, so a second core halves the wait.
    groups = _groups()
    second = Thread(target=search, args=[range(1, len(groups), 2)])
    second.start()
    search(range(0, len(groups), 2))
    second.join()
    return (rule for number in range(len(groups)) for rule in found[number])


@cache
def _groups() -> list[tuple[Sequence[Rule], Any]]:
    groups = [RULES[start : start + _GROUP] for start in range(0, len(RULES), _GROUP)]
    return [(group, pattern_set(f"(?m){rule.pattern}" for rule in group)) for group in groups]


def _in_context(texts: Sequence[str], marks: list[Mark], own_rules: Sequence[Rule]) -> list[Mark]:
    """Runners list skipped tests and warnings in the same form as failures, under a heading of their own."""
    for start in [n for n, mark in enumerate(marks) if mark.cues & _ASIDE]:
        end = next(
            (n for n in range(start + 1, min(len(texts), start + _LONGEST_ASIDE)) if _ASIDE_ENDS.match(texts[n])), start
        )
        marks[start:end] = [UNMARKED] * (end - start)
    for n in [n for n, mark in enumerate(marks) if mark.rule and mark.rule.retryable and mark.rule not in own_rules]:
        if _was_recovered_from(marks[n : n + _RECOVERY_WITHIN]):
            marks[n] = UNMARKED
    return marks


def _was_recovered_from(marks: Sequence[Mark]) -> bool:
    """A download failed, was tried again, and the job went on."""
    retry = next((n for n, mark in enumerate(marks[:3]) if mark.cues & mask("forgiven")), None)
    onward = (
        n
        for n, mark in enumerate(marks)
        if mark.cues & mask("progress", "passing")
        or mark.kind is Kind.SUCCESS
        or (mark.kind is Kind.CAUSE and mark.cues & mask("placed_error"))
    )
    went_on = next(onward, None)
    return (
        retry is not None
        and went_on is not None
        and went_on > retry
        and not any(mark.rule and mark.rule.retryable for mark in marks[went_on:])
    )


def _mark(hits: tuple[int, ...], rules: Sequence[Rule], own_rules: Sequence[Rule]) -> Mark:
    cues = sum(1 << hit for hit in hits if hit < len(CUES))
    rule = next((rules[hit - len(CUES)] for hit in sorted(hits) if hit >= len(CUES)), None)
    if cues & mask("some_wrong"):
        cues &= ~mask("none_wrong")
    elif (
        cues & mask("none_wrong")
        and not cues & _LOUD
        and rule
        and rule.kind is not Kind.SUCCESS
        and rule not in own_rules
    ):
        rule = None  # "0 violations"
    if cues & mask("scripted") and rule not in own_rules:
        return Mark(cues=mask("echo"))
    if rule and rule.kind is Kind.ROOT and cues & mask("assertion") and cues & mask("fail_mark", "exception"):
        rule = None  # only quoted
    kind = rule.kind if rule else None
    if kind in (Kind.NOISE, Kind.SUCCESS):
        strength = QUIET
    elif cues & mask("exit") and kind in (None, Kind.SUMMARY):
        strength = FAINT
    elif kind in (Kind.ROOT, Kind.CAUSE, Kind.SUBJECT):
        # A download that is tried again, or an upload that only warns, ends no job.
        strength = FAINT if kind is Kind.ROOT and cues & mask("warning", "forgiven", "echo") else CLEAR
    elif kind is Kind.SUMMARY or (cues & _LOUD and not cues & _HARMLESS):
        strength = LIKELY
    else:
        strength = FAINT if kind or (cues & (_LOUD | _FAINT) and not cues & mask("passing", "none_wrong")) else QUIET
    return Mark(rule, cues, strength)
