"""Whether CI's path filters start a job for a Change."""

import re
from collections.abc import Collection, Iterator, Sequence

from ci_resolver.project.ci import Job
from ci_resolver.project.ci.document import CiFileError, mapping, parse, sequence
from ci_resolver.project.ci.expressions import matches_pattern

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "{": "(?:", ",": "|", "}": ")"}


def starts(changed: Collection[str], wanted: Sequence[str], ignored: Sequence[str] = ()) -> bool:
    """Where in doubt, it does. A later pattern that opens with "!" takes files out again."""
    if not changed or any(re.search(r"[?+\[\]()$]", pattern) for pattern in (*wanted, *ignored)):
        return True
    return any((not wanted or _selects(wanted, path)) and not _selects(ignored, path) for path in changed)


def filter_outputs(job: Job, changed: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """For each of its steps that uses dorny/paths-filter, the step's id and outputs."""
    for step in job.steps:
        if step.uses.startswith("dorny/paths-filter@") and changed and "predicate-quantifier" not in step.inputs:
            try:
                filters = parse(step.inputs.get("filters", ""), step.path)
            except CiFileError:
                continue
            yield (
                step.id,
                {
                    name: str(any(starts(changed, [each]) or each[:1] == "!" for each in _patterns(patterns))).lower()
                    for name, patterns in filters.items()
                },
            )


def _patterns(written: object) -> Iterator[str]:
    """Anchors nest lists, and a mapping names kinds of change."""
    if isinstance(written, str):
        yield written
    for inner in (
        mapping(written).values()
        if isinstance(written, dict)
        else sequence(written)
        if isinstance(written, list)
        else ()
    ):
        yield from _patterns(inner)


def _selects(patterns: Sequence[str], path: str) -> bool:
    deciding = next(
        (each for each in reversed(patterns) if _matches(each.removeprefix("!").removeprefix("./"), path)), "!"
    )
    return not deciding.startswith("!")


def _matches(glob: str, path: str) -> bool:
    wildcards = r"\*\*/?|\*|[{,}]" if "{" in glob and glob.count("{") == glob.count("}") else r"\*\*/?|\*"
    pieces = re.split(f"({wildcards})", glob)
    pattern = "".join(_WILDCARDS[piece] if n % 2 else re.escape(piece) for n, piece in enumerate(pieces))
    return matches_pattern(path, f"/^(?:{pattern})$/")
