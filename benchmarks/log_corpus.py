"""Reading a corpus of labelled logs: `logs/cases.jsonl`, with each log beside it or in a clone."""

import gzip
import hashlib
import json
import re
import subprocess
from dataclasses import dataclass

_PROJECT = re.compile(
    rb"git clone [^\n]*?github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?\s|Syncing repository: ([\w.-]+/[\w.-]+)"
    rb"|repository: ([\w.-]+/[\w.-]+)|/home/(?:runner/work|travis/build/[\w.-]+)/([\w.-]+)/"
)
FOLDS = 5


@dataclass(frozen=True)
class Case:
    name: str
    set: str
    log: bytes
    ranges: list
    classes: list
    retry: str | None
    project: str

    @property
    def fold(self):
        return hashlib.sha256(self.project.encode()).digest()[0] % FOLDS

    def is_hit(self, line):
        return line is not None and any(first - 2 <= line <= last + 2 for first, last in self.ranges)


def find_clone(clones, repo):
    """As `owner+name`, `owner/name` or `name`, bare or not."""
    names = (f"{repo.replace('/', '+')}/repo", repo.replace("/", "+"), repo, repo.split("/")[1])
    return next((clones / name for name in names if (clones / name).is_dir()), None) if clones else None


def load(corpus, clones):
    """Rows whose clone is absent are left out."""
    cases = []
    for row in map(json.loads, (corpus / "logs" / "cases.jsonl").read_text().splitlines()):
        if "file" in row:
            log = gzip.decompress((corpus / "logs" / row["file"]).read_bytes())
        elif clone := find_clone(clones, row["repo"]):
            log = subprocess.run(
                ["git", "cat-file", "blob", row["blob"]], cwd=clone, capture_output=True, check=True
            ).stdout
        else:
            continue
        named = _PROJECT.search(log, 0, 300_000)
        project = next(filter(None, named.groups())).decode().split("/")[-1].lower() if named else row["set"]
        project = row["set"] if row["set"] in ("pytorch", "veloren", "nodejs") else project
        name = row.get("file", f"{row['set']}/{row.get('blob', '')[:7]}").removesuffix(".log.gz")
        cases.append(Case(name, row["set"], log, row["error"], row.get("classes", []), row.get("retry"), project))
    return cases
