"""cargo test, and the diagnostics of rustc and clippy."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ci_resolver.diagnosis.expectations import should_hold
from ci_resolver.diagnosis.lines import Lines, blocks, find, following, joined, numbers, runs, until
from ci_resolver.diagnosis.readers import triggers
from ci_resolver.diagnosis.readers.findings import ARROW, LISTING, finding, place
from ci_resolver.diagnosis.reading import Sighting, ToolRun, tally
from ci_resolver.diagnosis.traces import Trace, project_frames
from ci_resolver.domain.diagnosis import Counts, FailureClass, Frame

_TARGET = re.compile(r" +Running .*\((?:.*/)?(?P<binary>[^/]+)-[0-9a-f]{16}(?:\.exe)?\)$| +Doc-tests (?P<crate>\S+)")
_OPENING = re.compile(f"{_TARGET.pattern}|{triggers.RUST_TEST}")
_RESULT = re.compile(r"test result: (?:ok|FAILED)\. ")
_FAILED = re.compile(r"test (.+?)(?: - should panic)? \.\.\. FAILED$")
_OUTPUT = re.compile(r"---- (.+) stdout ----$|failures:$")
_PANICKED = re.compile(r"thread '.*' (?:\(\d+\) )?panicked at (?P<path>.+):(?P<line>\d+):\d+:$")
_MESSAGE_END = re.compile(r"stack backtrace:|note: run with `RUST_BACKTRACE")
_FRAME = re.compile(r" +at (?P<path>.+):(?P<line>\d+):\d+$")
_EPILOGUE = re.compile(r"error: (?:(?:doc)?test failed, to rerun|(?P<went_on>\d+ targets? failed))| +`-.*`$")

_DIAGNOSTIC = re.compile(r"(?P<level>error|warning)(?:\[(?P<code>E\d+)\])?: (?P<message>.+)")
_TOTAL = re.compile(r"error: (?:could not compile .*?|aborting) due to (\d+)? ?previous error")
_ASIDE = re.compile(r"For more information about |Some errors have detailed|warning: | +(?:Compiling|Checking) ")
_LINT = re.compile(r"`(?:-D |#\[deny\()([\w:-]+)|index\.html#(\w+)")


def read_tests(lines: Lines) -> Iterator[ToolRun]:
    epilogue = [(line, match) for line in lines if (match := _EPILOGUE.match(line.text))]
    # Without --no-fail-fast, cargo runs no target after the first that fails.
    went_on = any(match["went_on"] for _, match in epilogue)
    for run in runs(lines, _OPENING, _RESULT):
        target = _TARGET.match(run[0].text)
        prefix = f"{target['binary'] or target['crate']} > " if target else ""
        outputs = {heading[1]: block for heading, block in blocks(run, _OUTPUT) if heading[1]}
        outputs |= {m[1]: [line] for line in run if (m := _FAILED.match(line.text)) and m[1] not in outputs}
        sightings = [_failure(prefix + re.sub(r" \(line \d+\)", "", name), block) for name, block in outputs.items()]
        finished = _RESULT.match(run[-1].text) is not None
        counted = tally(run[-1].text)
        failed, skipped = counted["failed"], counted["ignored"]
        yield ToolRun(
            sightings=sightings,
            claimed=numbers(run) | {line.line for line, _ in epilogue},
            counts=Counts(counted["passed"] + failed + skipped, failed, skipped) if finished else None,
            totals_agree=finished and failed == len(sightings),
            passed=finished and not failed,
            no_test_ran=finished and not counted["passed"] + failed,
            cut_short=not finished or (bool(failed) and not went_on),
        )


def _failure(test: str, block: Lines) -> Sighting:
    panicked = find(block, _PANICKED)
    said = [line for line in until(block[(panicked or 0) + 1 :], _MESSAGE_END) if line.text]
    places = (_PANICKED.match(line.text) or _FRAME.match(line.text) for line in block)
    frames = project_frames([Frame(match["path"], int(match["line"])) for match in places if match])
    words = [line.text.strip() for line in said]
    trace = Trace(said[0] if said else block[0], words, frames)
    if words and words[0].startswith("assertion failed: "):
        trace = replace(trace, expected=should_hold(words[0].removeprefix("assertion failed: ")))
    elif sides := re.match(r"assertion `left (\S+) right` failed.*\nleft: (.*)\nright: (.*)", "\n".join(words)):
        trace = replace(trace, expected=should_hold(f"{sides[2]} {sides[1]} {sides[3]}"))
    return trace.sighting("cargo test", "cargo-test-failure", block, test=test)


def read_build(lines: Lines) -> Iterator[ToolRun]:
    sightings: list[Sighting] = []
    claimed: set[int] = set()
    stated: list[int] = []
    for index, line in enumerate(lines):
        heading = _DIAGNOSTIC.match(line.text)
        arrow = ARROW.match(lines[index + 1].text) if heading and index + 1 < len(lines) else None
        if heading and arrow:
            block = following(lines, index, lambda text: LISTING.match(text) or text.startswith(" "))
            claimed |= numbers(block)
            if heading["level"] == "error":
                sightings.append(_diagnostic(heading, place(arrow), block))
        elif total := _TOTAL.match(line.text):
            stated.append(int(total[1] or 1))
            claimed.add(line.line)
        elif _ASIDE.match(line.text):
            claimed.add(line.line)
    yield ToolRun(
        sightings=sightings,
        claimed=claimed,
        # A crate and its tests each count the errors that they share.
        totals_agree=max(stated, default=0) <= len(sightings) <= sum(stated),
        passed=not sightings,
        no_test_ran=any(" test) due to " in line.text for line in lines),
        cut_short=bool(sightings),
    )


def _diagnostic(heading: re.Match[str], location: Frame, block: Lines) -> Sighting:
    # "mismatched types" says little without the label under the source.
    labels = [label[1] for line in block if (label := re.search(r"\^ (\S.*)", line.text))]
    words = [heading["message"], *labels]
    if not heading["code"] and (lint := _LINT.search(joined(block))):
        return finding(FailureClass.LINT, "rust-lint", "rustc", block, location, words, lint[1] or lint[2])
    return finding(FailureClass.BUILD, "rustc", "rustc", block, location, words, heading["code"])
