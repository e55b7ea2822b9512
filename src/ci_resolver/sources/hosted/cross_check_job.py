"""The cross-check's result, handed from the job that runs the Change's code to the gate, as a line of its log."""

import base64
import re
import zlib
from dataclasses import replace

from pydantic import TypeAdapter

from ci_resolver.domain.files import Files
from ci_resolver.domain.forge import CiJob, JobState
from ci_resolver.domain.proofs import CROSS_CHECK_JOB, CrossCheck, Meaning
from ci_resolver.forges.protocol import Forge
from ci_resolver.project.ci import Pipeline, read_pipelines
from ci_resolver.redaction import sanitised

_RESULT = TypeAdapter(CrossCheck)
_LINE = re.compile(rb"ci-resolver-cross-check-result ([0-9a-f]{40,64}) ([A-Z2-7=]+)")
_MOST_BREAKAGES = 100  # forges cut long lines
_MOST_BYTES = 1 << 20


def result_line(head: str, result: CrossCheck) -> str:
    hidden_first = sorted(result.breakages, key=lambda each: each.meaning is not Meaning.HIDDEN)
    data = _RESULT.dump_json(replace(result, breakages=tuple(hidden_first[:_MOST_BREAKAGES])))
    return f"ci-resolver-cross-check-result {head} {base64.b32encode(zlib.compress(data)).decode()}"


def has_job(files: Files) -> bool:
    return bool(_definitions(files))


def handed_in(forge: Forge, job: CiJob | None, head: str, before: Files, after: Files) -> CrossCheck:
    """`before` and `after` are the Change's base and head. A job that is missing or altered has proved nothing."""
    if _definitions(before) != _definitions(after):
        return CrossCheck(limits=(f"the Change alters the job {CROSS_CHECK_JOB}",))
    if job is None or job.state is not JobState.PASSED:
        return CrossCheck(limits=(f"the job {CROSS_CHECK_JOB} " + (f"is {job.state}" if job else "did not run"),))
    for commit, packed in _LINE.findall(forge.output(job, artifacts=False).log or b"")[-1:]:
        try:
            text = zlib.decompressobj().decompress(base64.b32decode(packed), _MOST_BYTES).decode()
            if commit.decode() == head:
                return _RESULT.validate_json(sanitised(text))
        except (ValueError, zlib.error):
            break
    return CrossCheck(limits=(f"the job {CROSS_CHECK_JOB} gave no result for this commit",))


def _definitions(files: Files) -> list[object]:
    """All that decides what the job does, without the lines on which it is written."""
    found: list[object] = []
    for pipeline in read_pipelines(files):
        if CROSS_CHECK_JOB in pipeline.path:
            found.append((pipeline.path, files.read(pipeline.path)))
        elif isinstance(pipeline, Pipeline):
            for job in (job for job in pipeline.jobs if job.id == CROSS_CHECK_JOB):
                found.append(replace(job, line=0, steps=tuple(replace(step, line=0) for step in job.steps)))
    return found
