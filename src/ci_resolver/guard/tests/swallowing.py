"""Code that keeps a failed assertion from failing its test."""

import re

from ci_resolver.guard.tests.model import Mark
from ci_resolver.guard.tests.outline import Node, Outline

IGNORES_REJECTION = re.compile(r"\.catch\(\s*(?:\(\w*\)|\w+) *=> *\{\s*\}\s*\)$")
_PASSES_IT_ON = re.compile(
    r"\b(?:raise|throw|reject|done\(\w|fail|Fail|flunk|assert|Assert\.(?!Inc|Ign|Pass|Skip)|expect|t\.\w+\()"
)
_CATCHES_ASSERTIONS = re.compile(
    r"^(?:except|rescue|catch) *(?:\(\w*\))? *(?::|\{|$)|Assertion|Throwable|\b(?:Base)?Exception\b|ExpectationNotMet"
)
SUPPRESSED = re.compile(
    r"(?:contextlib\.)?suppress\(.*(?:AssertionError|\bException)|runCatching\b|(?:std::)?(?:panic::)?catch_unwind"
)
_MOST_READ = 2000


def swallowed_in(tree: Outline, node: Node) -> tuple[list[range], list[Mark]]:
    """The stretches among its children whose failed assertions nothing would see, and the handlers that stay silent."""
    stretches, handlers = [], []
    for child in node.children:
        if child.role not in ("catches", "calls"):
            continue
        text = tree.code[child.start : min(child.end, child.start + _MOST_READ)]
        if child.role == "calls":
            if SUPPRESSED.match(text) and (
                block := next((up for up in child.syntax.ancestors() if up.kind() == "with_statement"), None)
            ):
                stretches.append(range(child.end, block.range().end.index))
        elif not _PASSES_IT_ON.search(re.sub(r"^[^\n{:]*", "", text)):
            whole = child.syntax.parent()
            tried = range(whole.range().start.index if whole else child.start, child.start)
            header = re.match(r"[^\n{:]*", text)
            caught = header[0].strip() if header else ""
            handlers.append(Mark(text, child.line, caught, name=tree.code[tried.start : tried.stop]))
            if _CATCHES_ASSERTIONS.search(caught):
                stretches.append(tried)
    return stretches, handlers
