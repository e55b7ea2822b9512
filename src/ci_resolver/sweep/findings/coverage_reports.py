"""Cobertura and LCOV, down to whether each line ran."""

import re
from collections import defaultdict

from ci_resolver.diagnosis.reports.formats import decoded
from ci_resolver.diagnosis.reports.xml_tree import parse
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.sweep import Coverage
from ci_resolver.runners.shared.reports import Unreadable

# Most writers of Cobertura name its DTD. One that declares anything itself is still refused.
_NAMED_DTD = re.compile(r"<!DOCTYPE coverage[^>\[]*>")
_LCOV_LINE = re.compile(r"DA:(\d{1,9}),-?(\d+)")

_Files = dict[str, dict[int, bool]]


def read_coverage(data: bytes, name: str) -> Coverage:
    """Raises InputError for one that cannot be read."""
    text = decoded(data)
    try:
        files = _cobertura(text) if text.lstrip().startswith("<") else _lcov(text)
        if not any(files.values()):
            raise Unreadable("it lists no lines as Cobertura or LCOV")
    except Unreadable as cause:
        raise InputError("unreadable-report", f"Cannot read the coverage report {name}: {cause}.") from None
    return Coverage(name, dict(files))


def _cobertura(text: str) -> _Files:
    root = parse(_NAMED_DTD.sub("", text, count=1))
    folders = [row.text.strip() for row in root.rows("sources", "source")]
    files: _Files = defaultdict(dict)
    for each in root.at("packages", "package", "classes", "class"):
        lines = files[f"{folders[0]}/{each.get('filename')}" if len(folders) == 1 else each.get("filename")]
        for line in each.at("lines", "line"):
            if (number := line.number("number")) is not None:
                lines[number] = lines.get(number, False) or bool(line.get("hits").strip("0"))
    return files


def _lcov(text: str) -> _Files:
    files: _Files = defaultdict(dict)
    lines: dict[int, bool] = {}
    for row in text.split("\n"):
        if row.startswith("SF:"):
            lines = files[row[3:].strip()]
        elif found := _LCOV_LINE.match(row):
            lines[int(found[1])] = lines.get(int(found[1]), False) or bool(found[2].strip("0"))
    return files
