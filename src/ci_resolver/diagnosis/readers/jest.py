"""Jest's default and verbose reporters."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ci_resolver.diagnosis.lines import Lines, blocks, find, following, numbers, runs, until
from ci_resolver.diagnosis.reading import Sighting, ToolRun, no_tests, one_per_test, tally, whole_run
from ci_resolver.diagnosis.traces import javascript_trace
from ci_resolver.domain.diagnosis import Counts, Frame

_FILE = re.compile(r" ?(PASS|FAIL) +(?:\./)?(?P<file>\S.*\.[cm]?[jt]sx?)(?: \(\d.*\))?$")
_NONE_FOUND = re.compile(r"No tests found, exiting with code 1")

_OPENING = re.compile(rf"{_FILE.pattern}|  console\.\w+$")
_CLOSING = re.compile(r"Time: +\d")
_REPEAT = re.compile(r"Summary of all failing tests$")
_TITLE = re.compile(r"  ● (?!Console$)(.+)")
_COVERAGE = re.compile(r"Jest: .*(?:coverage threshold|[Uu]ncovered count)")
_DID_NOT_LOAD = "Test suite failed to run"


def read(lines: Lines) -> Iterator[ToolRun]:
    for run in runs(lines, _OPENING, _CLOSING):
        if find(run, _FILE) is not None:
            yield _read_run(run)
    for index, line in enumerate(lines):
        if _NONE_FOUND.match(line.text):
            block = following(
                lines, index, re.compile(r" |Run with |In |Pattern:|No files found|Make sure|Jest ").match
            )
            yield ToolRun(sightings=[no_tests("jest", line, block)], claimed=numbers(block), no_test_ran=True)


def _read_run(run: Lines) -> ToolRun:
    sightings: list[Sighting] = []
    failed_files = 0
    for heading, section in blocks(until(run, _REPEAT), _FILE):
        if heading[1] == "FAIL":
            found = [_sighting(heading["file"], title[1], block) for title, block in blocks(section, _TITLE)]
            failed_files += bool(found)
            sightings += found
    tests, files = (
        next((line.text for line in reversed(run) if line.text.startswith(label)), "")
        for label in ("Tests: ", "Test Suites: ")
    )
    counted = tally(tests)
    failed = counted["failed"]
    # A test that fails and then breaks in a hook is printed once for each error.
    if sum(sighting.test is not None for sighting in sightings) > failed:
        sightings = one_per_test(sightings)
    listed = sum(sighting.test is not None for sighting in sightings)
    unloaded = len(sightings) - listed
    sightings += [whole_run("jest", "coverage-floor", line, [line]) for line in run if _COVERAGE.match(line.text)]
    return ToolRun(
        sightings=sightings,
        claimed=numbers(run),
        counts=Counts(counted["total"], failed, counted["skipped"] + counted["todo"]) if tests else None,
        totals_agree=bool(tests) and listed == failed and failed_files == tally(files)["failed"],
        passed=bool(tests) and not tally(files)["failed"],
        no_test_ran=bool(tests) and not counted["total"],
        cut_short=not tests or bool(unloaded) or _bailed(files),
    )


def _bailed(files: str) -> bool:
    """As in "1 failed, 1 of 3 total": the files that ran and those that were skipped fall short of the total."""
    counted = tally(files)
    return counted["failed"] + counted["passed"] + counted["skipped"] < counted["total"]


def _sighting(file: str, title: str, block: Lines) -> Sighting:
    block = following(block, 0, lambda text: not text or text.startswith("    "))
    trace = javascript_trace(block[1:] or block)
    if title == _DID_NOT_LOAD:
        sighting = trace.sighting("jest", "jest-load", block, unloaded=file)
    else:
        sighting = trace.sighting("jest", "jest-failure", block, test=f"{file} > {title.replace(' › ', ' > ')}")
    return replace(sighting, location=sighting.where() or Frame(file))
