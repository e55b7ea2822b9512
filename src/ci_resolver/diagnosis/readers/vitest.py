"""Vitest's default and verbose reporters."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ci_resolver.diagnosis.lines import Lines, blocks, numbers, runs, until
from ci_resolver.diagnosis.readers import triggers
from ci_resolver.diagnosis.reading import Sighting, ToolRun, no_tests, one_per_test, tally
from ci_resolver.diagnosis.traces import javascript_trace
from ci_resolver.domain.diagnosis import Counts, Frame

_OPENING = re.compile(triggers.VITEST)
_CLOSING = re.compile(r" +Duration +\d|No test files found")
_HEADING = re.compile(
    r" FAIL +(?P<name>.+?)(?P<file> \[ .+ \])?$|⎯+ (?:Unhandled (?:Rejection|Error)|Uncaught Exception|Startup Error) ⎯"
)
_BLOCK_END = re.compile(r"⎯{3}| +(?:Test Files|Snapshots) |This error originated in ")
_SECTION = re.compile(r"⎯+ (?:Failed (\w+) \d+|Unhandled Errors|(?=Startup Error))")
_TOTALS = re.compile(r" +(Tests|Test Files|Errors) +(\S.*)")


def read(lines: Lines) -> Iterator[ToolRun]:
    for run in runs(lines, _OPENING, _CLOSING):
        if run[-1].text.startswith("No test files found"):
            yield ToolRun(sightings=[no_tests("vitest", run[-1], run)], claimed=numbers(run), no_test_ran=True)
        else:
            yield _read_run(run)


def _read_run(run: Lines) -> ToolRun:
    found: dict[str | None, list[Sighting]] = {"Tests": [], "Suites": [], None: []}
    for section, lines in blocks(run, _SECTION):
        found.setdefault(section[1], []).extend(_sightings(lines))
    totals = {match[1]: match[2] for line in run if (match := _TOTALS.match(line.text))}
    counted = tally(totals.get("Tests", ""))
    stated = re.search(r"\((\d+)\)$", totals.get("Tests", ""))
    # A retried test, or one with soft assertions, is printed once for each error.
    tests = found["Tests"] if len(found["Tests"]) == counted["failed"] else one_per_test(found["Tests"])
    suites, unhandled = one_per_test(found["Suites"]), found[None]
    files = tally(totals.get("Test Files", ""))
    stated_files = re.search(r"\((\d+)\)$", totals.get("Test Files", ""))
    failed_files = {(each.test or each.unloaded or "").partition(" > ")[0] for each in (*tests, *suites)}
    finished = "Tests" in totals
    ran_all = all(
        not size or int(size[1]) == sum(each.values()) for size, each in ((stated, counted), (stated_files, files))
    )
    return ToolRun(
        sightings=[*suites, *tests, *unhandled],
        claimed=numbers(run),
        counts=Counts(sum(counted.values()), counted["failed"], counted["skipped"] + counted["todo"])
        if finished
        else None,
        totals_agree=finished
        and (len(tests), len(failed_files)) == (counted["failed"], files["failed"])
        and len(unhandled) == sum(tally(totals.get("Errors", "")).values()),
        passed=finished and not files["failed"],
        no_test_ran=not counted["failed"] and not counted["passed"] and (finished or bool(unhandled)),
        cut_short=not finished or bool(suites) or not ran_all,
    )


def _sightings(section: Lines) -> Iterator[Sighting]:
    # Tests that failed alike have their headings stacked over one error.
    sharing: list[re.Match[str]] = []
    for heading, lines in blocks(section, _HEADING):
        sharing.append(heading)
        block = until(lines, _BLOCK_END, 1)
        if len(block) == 1:
            continue
        trace = javascript_trace(block[1:])
        for each in sharing:
            name = each["name"]
            if name is None:
                yield trace.sighting("vitest", "vitest-unhandled-error", block)
            else:
                if each["file"]:
                    sighting = trace.sighting("vitest", "vitest-load", block, unloaded=name)
                else:
                    sighting = trace.sighting("vitest", "vitest-failure", block, test=name)
                yield replace(sighting, location=sighting.where() or Frame(name.partition(" > ")[0]))
        sharing = []
