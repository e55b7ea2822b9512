"""Turning what a forge observed into evidence: diagnosed, redacted, and with paths from the repository's root."""

import posixpath
from collections.abc import Collection
from dataclasses import replace

from ci_resolver.diagnosis import Report, diagnose, read_report
from ci_resolver.domain.checks import Check, StepKind
from ci_resolver.domain.diagnosis import Diagnosis, FailureClass, Frame, LogLine, Outcome, Symptom
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.evidence import Evidence, Observation, Run, StepOutput, StepResult
from ci_resolver.redaction import redact, redact_bytes


def examine(evidence_id: str, run: Run, check: Check, observation: Observation) -> tuple[Evidence, bytes]:
    """The evidence, and the log that its line numbers refer to."""
    reports, unreadable = _read_reports(observation)
    reporting = _reporting_step(check, observation)
    locator = _Locator(observation.files)
    log, results = b"", []
    for output in observation.steps:
        command = redact(output.command.strip())
        log += "".join(f"$ {line}\n" for line in command.split("\n")).encode(errors="replace")
        lines_before = log.count(b"\n")
        log += redact_bytes(output.log) + (b"\n" if output.log and not output.log.endswith(b"\n") else b"")
        directory = check.all_steps[output.index].directory
        own_reports = reports if output is reporting else []
        diagnosis = diagnose(output.log, exit_code=output.exit_code, reports=own_reports, root=observation.root)
        if output.exit_code is None:
            diagnosis = _hung(diagnosis, output, check, run.timeout or check.timeout)
        elif output is reporting and unreadable and all(step.exit_code == 0 for step in observation.steps):
            diagnosis = _unreported(diagnosis, unreadable)
        placed = tuple(locator.place(symptom, directory, lines_before) for symptom in diagnosis.symptoms)
        results.append(StepResult(output.index, command, replace(diagnosis, symptoms=placed), output.exit_code is None))
    evidence = Evidence(
        id=evidence_id,
        run=run,
        commit=observation.commit,
        outcome=Outcome.PASSED if all(result.passed for result in results) else Outcome.FAILED,
        inputs=observation.inputs,
        steps=tuple(results),
        seconds=round(observation.seconds, 3),
        unsandboxed=observation.unsandboxed,
    )
    return evidence, log


def _read_reports(observation: Observation) -> tuple[list[Report], str | None]:
    reports, problem = [], None
    for name, data in observation.reports:
        try:
            if data is None:
                problem = f"The check passed without writing its report {name}"
            else:
                reports.append(read_report(data, name))
        except InputError as error:
            problem = error.message
    return reports, problem


def _reporting_step(check: Check, observation: Observation) -> StepOutput:
    """The one that most likely wrote the reports: a test step, and a failed one before others."""
    return max(
        reversed(observation.steps),
        key=lambda output: (check.all_steps[output.index].kind is StepKind.TEST, output.exit_code != 0),
    )


def _hung(diagnosis: Diagnosis, output: StepOutput, check: Check, limit: float) -> Diagnosis:
    is_test = check.all_steps[output.index].kind is StepKind.TEST
    symptom = Symptom(
        FailureClass.TEST if is_test else FailureClass.BUILD,
        rule="time-limit",
        error=LogLine(output.log.rstrip(b"\n").count(b"\n") + 1, f"Timed out: stopped after {limit:g} s"),
        advice="Find what it waits for or loops on. If it is only slow, raise the check's `timeout`.",
    )
    failed_tests = [found for found in diagnosis.symptoms if found.test]
    return Diagnosis(Outcome.FAILED, (*failed_tests, symptom), cut_short=True)


def _unreported(diagnosis: Diagnosis, problem: str) -> Diagnosis:
    advice = "Make the check write the report that its settings name, or take it out of `reports`."
    symptom = Symptom(FailureClass.UNKNOWN, "report-missing", LogLine(1, problem), advice=advice)
    return replace(diagnosis, outcome=Outcome.FAILED, symptoms=(*diagnosis.symptoms, symptom))


class _Locator:
    """Tools print paths from wherever they ran, and some only a file's name."""

    def __init__(self, files: Collection[str]) -> None:
        self._files = files
        self._found: dict[tuple[str, str], str | None] = {}

    def place(self, symptom: Symptom, directory: str, lines_before: int) -> Symptom:
        located = symptom.location and (self._frame(symptom.location, directory) or symptom.location)
        return replace(
            symptom,
            error=replace(symptom.error, line=symptom.error.line + lines_before),
            excerpt=tuple(replace(line, line=line.line + lines_before) for line in symptom.excerpt),
            location=located,
            frames=tuple(filter(None, (self._frame(frame, directory) for frame in symptom.frames))),
        )

    def _frame(self, frame: Frame, directory: str) -> Frame | None:
        if not self._files:
            return frame
        if (frame.path, directory) not in self._found:
            self._found[frame.path, directory] = self._path(frame.path, directory)
        path = self._found[frame.path, directory]
        return Frame(path, frame.line) if path else None

    def _path(self, printed: str, directory: str) -> str | None:
        printed = posixpath.normpath(printed)
        for candidate in (posixpath.normpath(posixpath.join(directory, printed)), printed):
            if candidate in self._files:
                return candidate
        endings = [path for path in self._files if path.endswith(f"/{printed}")]
        return endings[0] if len(endings) == 1 else None
