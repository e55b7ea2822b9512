"""Code that the tests do not cover: by a report's word, or else because nothing leads from a test to it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

from ci_resolver.domain.digests import digest
from ci_resolver.domain.sweep import Concern, Coverage, Share, Sources, SweepFinding
from ci_resolver.project.paths import is_shipped, is_test_or_fixture, module_name
from ci_resolver.sweep.findings import costs

HISTORY_DAYS = 90
_OFTEN = 3
_LOW, _FEWEST_MISSED = 0.6, 5
_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|vue|svelte|go|rs|java|kt|scala|cs|rb|php|swift|dart|exs?|c|cc|cpp|h|hpp)$")
_GENERATED = re.compile(r"(^|/)(migrations|dist)/|\.(d\.ts|min\.js|pb\.go)$|_pb2\.py$")
_WORD = re.compile(r"[\w-]+")

_Measured = Mapping[str, Mapping[int, bool]]


def is_code(path: str) -> bool:
    return _CODE.search(path) is not None


def measured_files(reports: Sequence[Coverage], paths: Collection[str]) -> _Measured:
    """By the repository's paths. A line ran if any report says so."""
    by_name: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        by_name[path.rpartition("/")[2]].append(path)
    merged: dict[str, dict[int, bool]] = defaultdict(dict)
    for written, lines in (item for report in reports for item in report.files.items()):
        name = "/" + "/".join(part for part in re.split(r"[/\\]", written) if part not in ("", "."))
        alike = by_name.get(name.rpartition("/")[2], [])
        within = sorted((path for path in alike if name.endswith(f"/{path}")), key=len)[-1:]
        found = within or [path for path in alike if path.endswith(name)]
        if len(found) == 1:
            known = merged[found[0]]
            known.update({number: ran or known.get(number, False) for number, ran in lines.items()})
    return merged


def low_coverage(measured: _Measured, sources: Sources) -> Iterator[SweepFinding]:
    for path, lines in measured.items():
        ran, changes = sum(lines.values()), sources.changes.get(path, 0)
        if _is_product(path) and len(lines) - ran >= _FEWEST_MISSED and ran < _LOW * len(lines):
            yield SweepFinding(
                Concern.LOW_COVERAGE,
                digest("untested", path, length=32),
                path,
                f"Tests run {ran} of its {len(lines)} lines ({ran / len(lines):.0%}). {_changed(changes)}",
                _cost(max(changes, 1)) * (1 - ran / len(lines)),
                (f"Lines that never ran: {_missed(lines)}",),
                Share(ran, len(lines)),
            )


def untested(measured: _Measured, sources: Sources) -> Iterator[SweepFinding]:
    if sources.texts is None:
        return
    reached = _reached(sources.texts)
    for path, changes in sources.changes.items():
        is_unreached = path in sources.texts and path not in reached and path not in measured
        if changes >= _OFTEN and is_unreached and _is_product(path):
            yield SweepFinding(
                Concern.UNTESTED,
                digest("untested", path, length=32),
                path,
                f"No test names it, or names code that leads to it. {_changed(changes)}",
                _cost(changes),
                (f"Looked for the name {module_name(path)} in the tests, and in all the code that they reach.",),
            )


def _reached(texts: Mapping[str, str]) -> set[str]:
    """Any mention counts as an import, so that this errs towards saying nothing."""
    named: dict[str, list[str]] = defaultdict(list)
    for path in texts:
        for name in _names(path):
            named[name].append(path)
    pending = [
        path for path, text in texts.items() if is_test_or_fixture(path) or "#[cfg(test)]" in text or ">>> " in text
    ]
    reached = set(pending)
    while pending:
        path = pending.pop()
        words = set(_WORD.findall(texts[path])) | set(re.split(r"[./_]", path))
        for name in {*map(_plain, words), *_names(path)} & named.keys():
            pending += [each for each in named[name] if each not in reached]
            reached.update(named.pop(name))
    return reached


def _names(path: str) -> list[str]:
    """Go and Swift see a whole package at once, and C# and Kotlin import by folder."""
    by_folder = path.endswith((".go", ".swift", ".cs", ".kt"))
    folder = [path.rpartition("/")[0].rpartition("/")[2] or "."] * by_folder
    return [_plain(name) for name in (module_name(path), *folder)]


def _plain(word: str) -> str:
    return word.lower().replace("_", "").replace("-", "")


def _is_product(path: str) -> bool:
    return is_shipped(path) and not _GENERATED.search(path)


def _cost(changes: int) -> float:
    return costs.weekly(changes * costs.UNTESTED_CHANGE, HISTORY_DAYS)


def _changed(changes: int) -> str:
    return f"{changes} commit{'s' * (changes != 1)} changed it in {HISTORY_DAYS} days."


def _missed(lines: Mapping[int, bool]) -> str:
    spans = [list(numbers) for ran, numbers in groupby(sorted(lines), lines.__getitem__) if not ran]
    shown = [f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans[:10]]
    return ", ".join(shown) + " and more" * (len(spans) > len(shown))
