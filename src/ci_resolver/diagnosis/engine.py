"""Runs the readers and rules over a log, and sums up what they saw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ci_resolver.diagnosis import leftovers, rules
from ci_resolver.diagnosis.causes import refine
from ci_resolver.diagnosis.lines import Lines, clean_lines, joined
from ci_resolver.diagnosis.readers import CHECKERS, TEST_RUNNERS, UNATTRIBUTED, Reader
from ci_resolver.diagnosis.reading import Reading, Sighting, total
from ci_resolver.diagnosis.reports import Report
from ci_resolver.diagnosis.reports.merge import merge, reported_failures
from ci_resolver.diagnosis.signature import signature
from ci_resolver.domain.diagnosis import Diagnosis, Outcome, Symptom


def diagnose(
    log: bytes, *, exit_code: int | None = None, reports: Sequence[Report] = (), root: str | None = None
) -> Diagnosis:
    """What the merged output of a command says went wrong.

    Without an `exit_code` the outcome comes from the text. Paths under `root`, the folder that the command ran in,
    are made relative.
    """
    return diagnose_lines(clean_lines(log.decode("utf-8", errors="replace"), root), exit_code, reports, root)


def diagnose_lines(lines: Lines, exit_code: int | None, reports: Sequence[Report], root: str | None) -> Diagnosis:
    """The same for lines that are already clean, such as one step of a longer log."""
    test_runs, rest = _read(TEST_RUNNERS, lines)
    checks, rest = _read(CHECKERS, rest)
    # Until the last test run ends, a stray error may be something that a test printed.
    tests_end = max((max(run.claimed, default=0) for run in test_runs), default=0)
    others, tail = _read(UNATTRIBUTED, [line for line in rest if line.line > tests_end])
    unclaimed = [*(line for line in rest if line.line <= tests_end), *tail]
    readings = [*test_runs, *checks, *others]

    reported = reported_failures(reports, root)
    logged = [sighting for reading in readings for sighting in reading.sightings]
    by_rule = rules.sightings(tail) if exit_code != 0 and not (reported and not test_runs) else []
    logged = sorted([*logged, *by_rule], key=lambda sighting: sighting.error.line)
    sightings = merge(reported, logged, keep_unreported=exit_code != 0)

    outcome = _outcome(exit_code, sightings, readings, reports, tail)
    complete = outcome is Outcome.PASSED or (
        bool(sightings) and not by_rule and _all_listed(readings, unclaimed, bool(reported))
    )
    if outcome is Outcome.FAILED and not sightings:
        sightings = [leftovers.best_guess(tail if leftovers.unexplained(tail) else unclaimed, exit_code)]
    symptoms = _symptoms(sightings)
    unloaded = [sighting for sighting in reported if sighting.unloaded]
    counts = total(report.counts for report in reports) or total(run.counts for run in test_runs)
    if test_runs:
        no_test_ran = all(run.no_test_ran for run in test_runs)
    else:
        no_test_ran = bool(reports) and counts is not None and counts.tests == len(unloaded)
    return Diagnosis(
        outcome=outcome,
        symptoms=symptoms,
        counts=counts,
        no_test_ran=no_test_ran,
        cut_short=outcome is not Outcome.PASSED and (bool(unloaded) or any(each.cut_short for each in readings)),
        complete=complete and all(symptom.signature for symptom in symptoms),
        digest=_digest(symptoms, readings, lines),
    )


def _read(readers: Sequence[Reader], lines: Lines) -> tuple[list[Reading], Lines]:
    """The readings, and the lines that none of them claimed."""
    readings: list[Reading] = []
    text = joined(lines).encode()
    for reader in readers:
        if reader.is_needed(text) and (found := [each for each in reader.read(lines) if each.claimed]):
            readings += found
            claimed = set[int]().union(*(reading.claimed for reading in found))
            lines = [line for line in lines if line.line not in claimed]
            text = joined(lines).encode()
    return readings, lines


def _outcome(
    exit_code: int | None, sightings: list[Sighting], readings: list[Reading], reports: Sequence[Report], tail: Lines
) -> Outcome:
    if sightings or exit_code:
        return Outcome.FAILED
    if exit_code == 0:
        return Outcome.PASSED
    if any(reading.counts and reading.counts.failed for reading in readings) or leftovers.says_failed(tail):
        return Outcome.FAILED
    said_passed = [*(reading.passed for reading in readings), *(report.counts.tests > 0 for report in reports)]
    return Outcome.PASSED if said_passed and all(said_passed) else Outcome.UNKNOWN


def _all_listed(readings: list[Reading], unclaimed: Lines, has_reported_failures: bool) -> bool:
    if any(reading.totals_agree is False for reading in readings):
        return False
    if any(reading.totals_agree is None and reading.sightings for reading in readings):
        return not leftovers.unexplained(unclaimed)
    # Totals vouch for their own tool, and not for another one that nothing here can read.
    return (bool(readings) or has_reported_failures) and not leftovers.error_lines(unclaimed)


def _symptoms(sightings: list[Sighting]) -> tuple[Symptom, ...]:
    seen: Counter[str] = Counter()
    symptoms = []
    for sighting in sightings:
        symptom = refine(sighting).symptom()
        if symptom.test:
            # Most runners let two tests share a name.
            seen[symptom.test] += 1
            if seen[symptom.test] > 1:
                symptom = replace(symptom, test=f"{symptom.test} #{seen[symptom.test]}")
        symptoms.append(symptom)
    return tuple(symptoms)


def _digest(symptoms: Sequence[Symptom], readings: list[Reading], lines: Lines) -> str:
    """Signatures stand for the output of a tool whose totals agree with them. Every other line counts as it is."""
    summed_up = set[int]().union(
        *(
            reading.claimed
            for reading in readings
            if reading.totals_agree is not False and all(sighting.identity for sighting in reading.sightings)
        )
    )
    rest = leftovers.substance([line for line in lines if line.line not in summed_up])
    return signature([*sorted(symptom.signature or "" for symptom in symptoms), *rest])
