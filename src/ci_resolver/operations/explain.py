"""Diagnosing a log or a test report."""

from collections.abc import Sequence
from pathlib import Path

from ci_resolver.diagnosis import diagnose, is_report, read_report
from ci_resolver.domain.diagnosis import Diagnosis
from ci_resolver.domain.errors import InputError


def explain(sources: Sequence[str]) -> list[tuple[str, Diagnosis]]:
    return [(source, _diagnose(source)) for source in sources]


def _diagnose(source: str) -> Diagnosis:
    try:
        data = Path(source).read_bytes()
    except OSError as error:
        raise InputError("bad-source", f"cannot read {source}: {error.strerror}") from error
    return diagnose(b"", reports=[read_report(data, source)]) if is_report(data[:4096]) else diagnose(data)
