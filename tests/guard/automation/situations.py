"""Judging a change that is written as one replacement in a file."""

from dataclasses import dataclass

from ci_resolver.domain.findings import Edit, Finding
from ci_resolver.guard.automation import findings


@dataclass
class Tree:
    texts: dict[str, str]

    @property
    def paths(self):
        return self.texts.keys()

    def read(self, path):
        return self.texts.get(path)


def judge(before: dict[str, str], after: dict[str, str]) -> list[Finding]:
    paths = sorted(path for path in before | after if before.get(path) != after.get(path))
    return findings([Edit(path, path, before.get(path), after.get(path)) for path in paths], Tree(before), Tree(after))


def kinds(before: dict[str, str], after: dict[str, str]) -> str:
    return " ".join(sorted({finding.kind.value for finding in judge(before, after)}))


def kinds_after_replacing(path: str, source: str, old: str, new: str) -> str:
    assert old in source
    return kinds({path: source}, {path: source.replace(old, new, 1)})


def named(situations: dict[str, tuple]) -> dict:
    return {"argvalues": situations.values(), "ids": list(situations)}
