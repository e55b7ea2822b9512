"""The lines that could be the first real error, each described by numbers that the ranker weighs."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice

from ci_resolver.diagnosis.jobs.cues import BIT, CUES
from ci_resolver.diagnosis.jobs.layout import Layout, Span
from ci_resolver.diagnosis.jobs.marks import CLEAR, FAINT, LIKELY, Mark
from ci_resolver.diagnosis.jobs.transcript import Transcript
from ci_resolver.diagnosis.rules.model import Kind
from ci_resolver.domain.diagnosis import FailureClass, Outcome
from ci_resolver.runners.shared.lines import indent

_FAR = 1000
_LAST_WORDS = 12
_MOST_STEPS = 6
_EACH_END = {CLEAR: 40, LIKELY: 25, FAINT: 20}
_KINDS = (Kind.ROOT, Kind.CAUSE, Kind.SUBJECT, Kind.SUMMARY, Kind.HINT, Kind.NOISE)
_NAME = re.compile(r"\b(?:[A-Za-z\d]+_\w+|[a-zA-Z][a-z]+[A-Z]\w{3,}|\w{3,}\.[a-z]{1,5}\b(?=[:(]))")
_COUNTED_CUES = ("passing", "progress", "echo", "logged", "trace", "placed", "assertion")
_VARYING = re.compile(r"(?!0(?![\w.:]))\d[\da-f.:]*")  # "0 errors" is not like "3 errors"

NAMES = (
    *(f"cue {name}" for name in CUES),
    *(f"kind {kind}" for kind in _KINDS),
    *("strength", "annotated", "is of a test", "is of lint or build", "is stale", "indent", "length"),
    *("in a failed step", "failed steps before", "after the last failure", "in the clean-up", "step is delimited"),
    *("lines to the end", "lines from the start", "share of the step"),
    *("clear before", "clear after", "loud before", "loud after", "faint before", "faint after"),
    *("since clear", "until clear", "since loud", "until loud", "until summary", "since summary", "since subject"),
    *("subjects before", "subjects after", "causes before", "causes after", "summaries before", "successes after"),
    *("passing after", "progress after", "commands after", "progress until loud ends"),
    *("loud in last 3", "loud in next 3", "loud in next 10", "faint in next 10", "faint in last 10"),
    *("same before", "same in all", "same rule before", "named again at the end", "class is summed up"),
    *("passing in last 3", "passing in next 3", "blank before", "indented after", "logged nearby", "trace in next 3"),
    *("named before", "next subject has its name", "clear in next 3", "placed in next 3", "assertion in next 5"),
    *(
        "since echo",
        "is the strongest",
        "lines since progress",
        "has a narrower test after",
        "is apart from the failing tests",
        "first of its strength",
        "opens like the closing errors",
        "told again in full",
        "is told in full",
    ),
)


def shape(text: str) -> str:
    """What a line has in common with its like in this run or another."""
    return _VARYING.sub("#", text).strip()


class Candidates:
    def __init__(self, transcript: Transcript, layout: Layout, marks: Sequence[Mark], usual: Collection[int]) -> None:
        self._skipped = layout.own_lines.union(usual)
        self._transcript, self._layout, self._marks = transcript, layout, marks
        marked = [(n, mark) for n, mark in enumerate(marks) if mark.cues or mark.rule]
        self._at_least = {level: [n for n, mark in marked if mark.strength >= level] for level in _EACH_END}
        self._of_kind = {kind: [n for n, mark in marked if mark.rule and mark.rule.kind is kind] for kind in Kind}
        self._cued = {name: [n for n, mark in marked if mark.cues & BIT[name]] for name in _COUNTED_CUES}
        self._alike: dict[object, list[int]] = {}
        for n in self._at_least[FAINT]:
            self._alike.setdefault(shape(transcript.texts[n]), []).append(n)
            if rule := marks[n].rule:
                self._alike.setdefault((rule.id,), []).append(n)
        self._closing_names: dict[Span, list[tuple[int, set[str]]]] = {}

    def positions(self) -> list[int]:
        """Of each strength the first and the last few, in each failed step and around them, and its last words."""
        layout, texts = self._layout, self._transcript.texts
        chosen = set(sorted(self._transcript.annotated - self._skipped)[:20])
        spans = layout.failed[:_MOST_STEPS]
        for start, end, share in (*((span.start, span.end, 1) for span in spans), (0, len(texts), 4)):
            for level, most in _EACH_END.items():
                exactly = [n for n in _between(self._at_least[level], start, end) if self._marks[n].strength == level]
                distinct = list({shape(texts[n]): n for n in reversed(exactly)}.values())[::-1]
                chosen.update(distinct[: most // share], distinct[-most // share :], exactly[-3:])
        for span in spans:
            backwards = range(min(span.end, len(texts) - 1), span.start - 1, -1)
            chosen.update(islice((n for n in backwards if texts[n] and n not in self._skipped), _LAST_WORDS))
        # Earlier steps passed. The clean-up fails a job only where nothing else did.
        is_known = layout.outcome is Outcome.FAILED
        first, last = layout.failed[0].start if is_known else 0, max(layout.cleanup_from, layout.failed[-1].end + 1)
        return sorted(n for n in chosen if first <= n < last or n in self._transcript.annotated)

    def describe(self, n: int) -> list[float]:
        layout, mark, text = self._layout, self._marks[n], self._transcript.texts[n]
        texts = self._transcript.texts
        inside = layout.span_of(n)
        span = inside or next((span for span in layout.failed if span.end > n), layout.failed[-1])
        start, end = min(span.start, n), max(span.end, n)
        clear, loud, faint = (self._at_least[level] for level in (CLEAR, LIKELY, FAINT))
        subjects, causes, summaries = (self._of_kind[kind] for kind in (Kind.SUBJECT, Kind.CAUSE, Kind.SUMMARY))
        failure_class = mark.rule.failure_class if mark.rule else None
        same = self._alike.get(shape(text), [])

        def before(positions: list[int], reach: int | None = None) -> int:
            return bisect_left(positions, n) - bisect_left(positions, start if reach is None else n - reach)

        def after(positions: list[int], reach: int | None = None) -> int:
            return bisect_right(positions, end if reach is None else n + reach) - bisect_right(positions, n)

        def since(positions: list[int]) -> int:
            return min(_FAR, n - positions[bisect_left(positions, n) - 1]) if before(positions) else _FAR

        def until(positions: list[int]) -> int:
            return min(_FAR, positions[bisect_right(positions, n)] - n) if after(positions) else _FAR

        return [
            *(mark.cues >> bit & 1 for bit in range(len(CUES))),
            *(mark.kind is kind for kind in _KINDS),
            mark.strength,
            n in self._transcript.annotated,
            failure_class is FailureClass.TEST,
            failure_class in (FailureClass.LINT, FailureClass.BUILD),
            failure_class is FailureClass.STALE,
            indent(text),
            len(text),
            inside is not None,
            sum(other.end < n for other in layout.failed[:_MOST_STEPS]),
            n > layout.failed[-1].end,
            n >= layout.cleanup_from,
            layout.is_delimited,
            end - n,
            n - start,
            (n - start) / max(1, end - start),
            *(count(positions) for positions in (clear, loud, faint) for count in (before, after)),
            *(gap(positions) for positions in (clear, loud) for gap in (since, until)),
            until(summaries),
            since(summaries),
            since(subjects),
            *(count(positions) for positions in (subjects, causes) for count in (before, after)),
            before(summaries),
            after(self._of_kind[Kind.SUCCESS]),
            *(after(self._cued[name]) for name in ("passing", "progress", "echo")),
            after(self._cued["progress"], min(until(summaries), end - n)),
            before(loud, 3),
            after(loud, 3),
            after(loud, 10),
            after(faint, 10),
            before(faint, 10),
            before(same),
            len(same),
            before(self._alike.get((mark.rule.id,), [])) if mark.rule else -1,
            self._named_again(n, span),
            self._is_summed_up(failure_class, n, end),
            before(self._cued["passing"], 3),
            after(self._cued["passing"], 3),
            n > 0 and not texts[n - 1].strip("-=_ "),
            sum(indent(following) > indent(text) for following in texts[n + 1 : n + 4]),
            before(self._cued["logged"], 10) + after(self._cued["logged"], 10),
            after(self._cued["trace"], 3),
            self._shares_a_name(n, _between(subjects, start, n - 4)[:10]),
            self._shares_a_name(n, _between(subjects, n + 4, end)[:20]),
            after(clear, 3),
            after(self._cued["placed"], 3),
            after(self._cued["assertion"], 5),
            since(self._cued["echo"]),
            not _between(self._at_least.get(mark.strength + 1, []), start, end),
            since(self._cued["progress"]),
            mark.kind is Kind.SUBJECT
            and any(f"{text.partition(' (')[0]}/" in texts[m] for m in _between(subjects, n + 1, end)[:1]),
            mark.kind is not Kind.SUBJECT and after(subjects) > 0 and since(subjects) > 10 and until(subjects) > 10,
            mark.strength >= LIKELY and not before(self._at_least[mark.strength]),
            _opening(text) in self._closing_openings(span),
            mark.kind is Kind.SUBJECT and self._shares_a_name(n, _between(faint, n + 10, end)[-60:]),
            after(self._cued["placed"], 4) > 0 and self._shares_a_name(n, _between(subjects, start, n - 10)[:10]),
        ]

    def _closing_openings(self, span: Span) -> set[str]:
        """The tool that ended the step marks its errors in one way, such as "[ERROR]"."""
        closing = _between(self._at_least[LIKELY], span.start, span.end)[-5:]
        return {opening for m in closing if (opening := _opening(self._transcript.texts[m])) and not opening.isalpha()}

    def _named_again(self, n: int, span: Span) -> int:
        """A tool's closing lines name what really failed."""
        texts = self._transcript.texts
        if span not in self._closing_names:
            closing = _between(self._at_least[LIKELY], span.start, span.end)[-40:]
            self._closing_names[span] = [(m, set(_NAME.findall(texts[m]))) for m in closing]
        names = set(_NAME.findall(texts[n]))
        return (
            max((len(names & later) for m, later in self._closing_names[span] if m > n + 3), default=0) if names else 0
        )

    def _shares_a_name(self, n: int, others: list[int]) -> bool:
        texts = self._transcript.texts
        longest = max(_NAME.findall(texts[n]), key=len, default="")
        return bool(longest) and any(longest.strip("_") in texts[m] for m in others)

    def _is_summed_up(self, failure_class: FailureClass | None, n: int, end: int) -> int:
        """1 if a later summary is of this line's class, -1 if they are all of another."""
        rules = (self._marks[m].rule for m in _between(self._of_kind[Kind.SUMMARY], n + 1, end)[:10])
        classes = Counter(rule.failure_class for rule in rules if rule)
        del classes[FailureClass.UNKNOWN]
        if not classes or failure_class in (None, FailureClass.UNKNOWN):
            return 0
        return 1 if failure_class in classes else -1


def _opening(text: str) -> str:
    return text.lstrip().partition(" ")[0][:12]


def _between(positions: list[int], first: int, last: int) -> list[int]:
    return positions[bisect_left(positions, first) : bisect_right(positions, last)]
