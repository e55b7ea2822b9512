"""The names in the first lines of a declaration or a call."""

import re

from ci_resolver.guard.tests.outline import Node, Outline

HEAD = 400
_NAME_BEFORE_PARAMETERS = re.compile(r"\b(?:def|fun|fn|function\*?|class|mod|object) +(?:self\.)?(`[^`]+`|\w+)")
FIRST_STRING = re.compile(r"""(["'`])((?:\\.|(?!\1).)+)\1""", re.DOTALL)
BODY_BEGINS = re.compile(r"=>|\bfunction\b|\bfunc\(|\bdo\b|\) *\{|\" *\{")


def declared_name(tree: Outline, node: Node) -> tuple[str, int]:
    """And where it stands."""
    if named := node.syntax.field("name"):
        return named.text(), named.range().start.index
    stated = _NAME_BEFORE_PARAMETERS.search(tree.text(node))
    return (stated[1].strip("`"), node.start + stated.start()) if stated else ("", node.start)


def title_and_header(text: str, offset: int) -> tuple[str, str]:
    """Of a call that declares a test or a suite: its title, from `offset` on, and all else before its body."""
    masked = FIRST_STRING.sub(
        lambda string: string[1] + "_" * len(string[2]) + string[1], text[offset : offset + 2 * HEAD]
    )
    body = BODY_BEGINS.search(masked)
    header = text[: offset + (body.end() if body else HEAD)]
    title = FIRST_STRING.search(header, offset)
    name = title[2] if title else " ".join(re.sub(r"^[\w.]+|\bdo$", "", header.partition("\n")[0]).split())
    # Words in its title are no markers, apart from Kotest's prefixes.
    prefix = name[:2] if name.startswith(("!", "f:")) else "…"
    return name, header.replace(name, prefix, 1) if title else header
