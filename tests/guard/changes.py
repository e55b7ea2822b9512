"""Running the guard on files that are given as text."""

import re
import textwrap

from ci_resolver.domain.findings import Edit
from ci_resolver.guard.inspection import inspect


class Texts:
    def __init__(self, files):
        self.paths = {path: textwrap.dedent(text).lstrip("\n") for path, text in files.items() if text is not None}

    def read(self, path):
        return self.paths.get(path)

    def search(self, pattern):
        return [path for path, text in self.paths.items() if re.search(pattern, text, re.MULTILINE)]


def findings(before, changed):
    """`changed` gives the new text of each changed file, or None for a deleted one."""
    base, head = Texts(before), Texts(before | changed)
    edits = [Edit(path, path, base.read(path), head.read(path)) for path in changed]
    return inspect(edits, base, head, head.search).findings


def kinds(before, changed):
    return sorted({finding.kind.value for finding in findings(before, changed)})
