"""What a reader makes of a tool's output: each run of the tool, and each failure in it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ci_resolver.domain.diagnosis import Counts, FailureClass, FlakeHint, Frame, LogLine, Symptom
from ci_resolver.runners.shared.lines import Lines, excerpt, numbers
from ci_resolver.runners.shared.signature import normalise, signature


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """A failure as a reader saw it: a symptom before it is classified further, signed and cut to size."""

    failure_class: FailureClass
    rule: str
    error: LogLine
    block: Lines  # all that the tool printed about it
    identity: Sequence[str]  # what tells it from another failure of the same test or file; empty if nothing does
    message: str = ""  # the exception's own words, where there was one
    location: Frame | None = None  # by default the innermost frame
    frames: tuple[Frame, ...] = ()
    test: str | None = None
    unloaded: str | None = None  # the test file that did not load
    tool: str | None = None
    code: str | None = None
    expected: str | None = None
    retryable: bool = False
    advice: str = ""
    flake_hint: FlakeHint | None = None

    def signature(self) -> str | None:
        if not self.identity:
            return None
        # Of the path only the end counts, since a log does not always tell where the repository's root is.
        location = self.where()
        subject = [
            self.test or self.unloaded or "",
            "/".join(re.split(r"[/\\]", location.path)[-2:]) if location else "",
            self.code or "",
        ]
        return signature([self.rule, normalise("\n".join([*subject, *self.identity]))])

    def where(self) -> Frame | None:
        return self.location or next(iter(self.frames), None)

    def symptom(self) -> Symptom:
        return Symptom(
            failure_class=self.failure_class,
            rule=self.rule,
            error=self.error,
            signature=self.signature(),
            location=self.where(),
            frames=self.frames,
            excerpt=excerpt(self.block, self.error),
            test=self.test,
            tool=self.tool,
            code=self.code,
            expected=self.expected,
            retryable=self.retryable,
            advice=self.advice,
            flake_hint=self.flake_hint,
        )


@dataclass(frozen=True, kw_only=True)
class ToolRun:
    """One run of one tool."""

    sightings: Sequence[Sighting] = ()
    claimed: set[int] = field(default_factory=set)  # the lines that are this tool's; later readers do not get them
    counts: Counts | None = None
    totals_agree: bool | None = None  # None if the tool prints no totals
    passed: bool = False  # the tool said so
    no_test_ran: bool = False
    cut_short: bool = False


def whole_run(tool: str, rule: str, error: LogLine, block: Lines) -> Sighting:
    """A failure of a test run that is no one test's."""
    identity = [error.text.strip("= ")]
    return Sighting(failure_class=FailureClass.TEST, rule=rule, error=error, block=block, identity=identity, tool=tool)


def no_tests(tool: str, error: LogLine, block: Lines) -> Sighting:
    return whole_run(tool, "no-tests", error, block)


def one_per_test(sightings: Iterable[Sighting]) -> list[Sighting]:
    """The first sighting of each test or file, signed with what all of them say."""
    groups: dict[str | None, list[Sighting]] = {}
    for sighting in sightings:
        groups.setdefault(sighting.test or sighting.unloaded, []).append(sighting)
    return [replace(group[0], identity=[part for each in group for part in each.identity]) for group in groups.values()]


def tally(totals: str) -> Counter[str]:
    """The numbers in a line such as "2 failed, 5 passed", by the word after each."""
    return Counter({word: int(count) for count, word in re.findall(r"\b(\d+) ([a-z]+)", totals)})


def claimed_by(sightings: Iterable[Sighting], *more: Lines) -> set[int]:
    return set[int]().union(*(numbers(sighting.block) for sighting in sightings), *map(numbers, more))


def total(counts: Iterable[Counts | None]) -> Counts | None:
    known = [each for each in counts if each]
    if not known:
        return None
    return Counts(
        tests=sum(each.tests for each in known),
        failed=sum(each.failed for each in known),
        skipped=sum(each.skipped for each in known),
    )
