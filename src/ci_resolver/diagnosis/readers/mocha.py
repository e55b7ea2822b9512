"""Mocha's spec and dot reporters."""

import re
from collections.abc import Iterator

from ci_resolver.diagnosis.lines import Lines, blocks, find, following, numbers
from ci_resolver.diagnosis.reading import Sighting, ToolRun, no_tests, tally
from ci_resolver.diagnosis.traces import javascript_trace
from ci_resolver.domain.diagnosis import Counts, LogLine

_PASSING = re.compile(r"  \d+ passing \(\d+\w+\)$")
_DID_NOT_LOAD = re.compile(r" Exception during run: (.*)")
_NONE_FOUND = re.compile(r"Error: No test files found")

_TOTAL = re.compile(r"  \d+ (?:pending|failing)$")
_HEADING = re.compile(r"  (?=\d+\) )")
_STACK_LINE = re.compile(r" +at \S")
_BAIL = re.compile(r"[>$+] .*\bmocha\b.* (?:--bail|-b)\b")


def read(lines: Lines) -> Iterator[ToolRun]:
    bails = find(lines, _BAIL) is not None
    taken = 0
    for index, line in enumerate(lines):
        if index < taken:
            continue
        if _PASSING.match(line.text):
            start = _start_of_run(lines, taken, index)
            totals = following(lines, index, _TOTAL.match)
            counted = tally(" ".join(each.text for each in totals))
            sightings, taken = _failures(lines, index + len(totals), counted["failing"])
            in_hook = any('" hook' in (sighting.test or "") for sighting in sightings)
            yield ToolRun(
                sightings=sightings,
                claimed=numbers(lines[start:taken]),
                counts=Counts(sum(counted.values()), counted["failing"], counted["pending"]),
                totals_agree=len(sightings) == counted["failing"],
                passed=not counted["failing"],
                no_test_ran=not sum(counted.values()),
                cut_short=in_hook or (bails and bool(sightings)),
            )
        elif said := _DID_NOT_LOAD.match(line.text):
            block = _through_stack(lines[index : index + 200])
            trace = javascript_trace([LogLine(line.line, said[1]), *block[1:]])
            sighting = trace.sighting("mocha", "mocha-load", block, unloaded=next((f.path for f in trace.frames), None))
            yield ToolRun(sightings=[sighting], claimed=numbers(block), no_test_ran=True, cut_short=True)
        elif _NONE_FOUND.match(line.text):
            yield ToolRun(sightings=[no_tests("mocha", line, [line])], claimed={line.line}, no_test_ran=True)


def _start_of_run(lines: Lines, earliest: int, totals: int) -> int:
    """Mocha opens with two empty lines and an indented one. What its tests print is not indented."""
    for index in reversed(range(earliest, totals - 2)):
        if not lines[index].text and not lines[index + 1].text and lines[index + 2].text.startswith("  "):
            return index
    return totals


def _failures(lines: Lines, start: int, stated: int) -> tuple[list[Sighting], int]:
    """The numbered failures after the totals, and the index at which they end."""
    sightings: list[Sighting] = []
    end = start
    for _, block in blocks(lines[start:] if stated else (), _HEADING):
        if not block[0].text.startswith(f"  {len(sightings) + 1}) "):
            break
        is_last = len(sightings) + 1 == stated
        block = _through_stack(block) if is_last else block
        depth = next((index for index, line in enumerate(block) if line.text.endswith(":")), 0) + 1
        names = [line.text.strip() for line in block[:depth]]
        test = " > ".join([names[0].partition(") ")[2], *names[1:]]).removesuffix(":")
        sightings.append(javascript_trace(block[depth:] or block).sighting("mocha", "mocha-failure", block, test=test))
        while end < len(lines) and lines[end].line <= block[-1].line:
            end += 1
        if is_last:
            break
    return sightings, end


def _through_stack(lines: Lines) -> Lines:
    """Nothing marks the end of the last error but the end of its stack, or failing that of its indentation."""
    stack = find(lines, _STACK_LINE) or 0
    return lines[: stack + len(following(lines, stack, lambda text: text[:1] in ("", " ", "}")))]
