"""Taking test reports and coverage out of an artifact, which a Change's code wrote. Nothing touches the disk."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from ci_resolver.diagnosis.reports import is_report

ARTIFACT_LIMIT = 50 << 20  # as downloaded
_UNPACKED_LIMIT = 128 << 20
_FILES = 5000
_HEAD = 64 << 10
_SUFFIXES = (".xml", ".json", ".jsonl", ".ndjson", ".trx", ".tap", ".sarif", ".info", ".lcov")
_COVERAGE = re.compile(rb"<coverage\s[^>]*line-rate|\A(?:TN:.*\s+)?SF:")
_REPORTING = re.compile(r"(?i)test|report|result|unit|cov|sarif|trx|spec")
_SMALL = 1 << 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)

JobId = TypeVar("JobId")


@dataclass(frozen=True)
class Unpacked:
    reports: tuple[tuple[str, bytes], ...] = ()
    coverage: tuple[tuple[str, bytes], ...] = ()


def is_worth_reading(name: str, size: int) -> bool:
    return size <= (ARTIFACT_LIMIT if _REPORTING.search(name) else _SMALL)


def named_by(artifact: str, jobs: Mapping[JobId, str]) -> JobId | None:
    """Of the jobs that could have uploaded it, the only one, or the one whose name fits its name best."""
    shared = {job: _words(name) & _words(artifact) for job, name in jobs.items()}
    best = max(shared, key=lambda job: len(shared[job]), default=None)
    return best if best and all(words < shared[best] for job, words in shared.items() if job != best) else None


def _words(name: str) -> set[str]:
    return set(re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+", name.lower()))


def unpack(name: str, data: bytes) -> Unpacked:
    """From a zip or a bare file. One that is damaged or too large gives nothing: a part could hide a failure."""
    try:
        files = list(_members(name, data)) if data.startswith(b"PK") else [(name, data)]
    except _DAMAGE:
        return Unpacked()
    return Unpacked(
        reports=tuple(file for file in files if is_report(file[1][:_HEAD])),
        coverage=tuple(file for file in files if _COVERAGE.search(file[1][:4096])),
    )


def _members(name: str, data: bytes) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [member for member in archive.infolist() if _is_wanted(member.filename)]
        if len(members) > _FILES or sum(member.file_size for member in members) > _UNPACKED_LIMIT:
            raise ValueError("too large")
        for member in members:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("zipfile cannot bound what the other methods unpack")
            with archive.open(member) as file:
                yield f"{name}/{member.filename}", file.read(member.file_size + 1)


def _is_wanted(path: str) -> bool:
    parts = path.replace("\\", "/").split("/")
    return path.lower().endswith(_SUFFIXES) and parts[0] != "" and ".." not in parts
