"""Compares the counts read from reports with those in a folder's `expected.jsonl`.

Usage: python benchmarks/reports.py FOLDER

Each row is {"file", "tests", "failed", "errors", "skipped"}, with `file` relative to the folder.
"""

import argparse
import json
from pathlib import Path

from ci_resolver.diagnosis import diagnose, is_report, read_report
from ci_resolver.domain.diagnosis import Counts
from ci_resolver.domain.errors import InputError


def measure(folder: Path) -> tuple[int, int, list[str]]:
    """How many rows match, how many there are, and a line for each that does not."""
    lines = (folder / "expected.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines if line.strip()]
    mismatches = []
    for row in rows:
        expected = Counts(row["tests"], row["failed"] + row["errors"], row["skipped"])
        found = _counts(folder / row["file"])
        if found != expected:
            mismatches.append(f"{row['file']}: expected {expected}, found {found}")
    return len(rows) - len(mismatches), len(rows), mismatches


def _counts(path: Path) -> Counts | str | None:
    data = path.read_bytes()
    if not is_report(data):
        return "no report"
    try:
        return diagnose(b"", reports=[read_report(data, path.name)]).counts
    except InputError as error:
        return error.message


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the counts read from reports with the expected ones.")
    parser.add_argument("folder", type=Path)
    right, total, mismatches = measure(parser.parse_args().folder)
    print(f"{right} of {total} reports match", *mismatches, sep="\n")


if __name__ == "__main__":
    main()
