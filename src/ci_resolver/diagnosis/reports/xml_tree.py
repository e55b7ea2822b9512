"""XML as elements that know their lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from ci_resolver.domain.diagnosis import LogLine
from ci_resolver.runners.shared.reports import MAX_DEPTH, TOO_DEEP, Unreadable, rows, whole_number

# XML forbids these even as references, and runners write them all the same.
_ILLEGAL_REFERENCE = re.compile(
    r"(?:&#27;|&#x0*1[bB];|#x1B)\[[0-9;]*[A-Za-z]"
    r"|&#(?:x0*(?:[0-8bcefBCEF]|1[0-9a-fA-F]|[dD][89a-fA-F]\w\w|[fF]{3}[efEF])|0*(?:[0-8]|1[124-9]|2\d|3[01]));"
)
_ILLEGAL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*>")


@dataclass(eq=False, slots=True)
class Element:
    tag: str  # without a namespace prefix
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[tuple[int, str]] = field(default_factory=list)  # its text, each piece with its line

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")

    def number(self, name: str) -> int | None:
        return whole_number(self.get(name))

    def named(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def at(self, *path: str) -> list["Element"]:
        found = [self]
        for tag in path:
            found = [child for parent in found for child in parent.named(tag)]
        return found

    def walk(self) -> Iterator["Element"]:
        pending = [self]
        while pending:
            element = pending.pop()
            yield element
            pending += reversed(element.children)

    def attribute_rows(self, name: str) -> list[LogLine]:
        return rows(self.get(name), self.line)

    def rows(self, *path: str) -> list[LogLine]:
        """The text of the elements at the path, or without one its own."""
        return [row for element in self.at(*path) for row in element._own_rows()]

    def _own_rows(self) -> list[LogLine]:
        texts = "".join(piece for _, piece in self.pieces).rstrip().split("\n")
        starts = [line for line, _ in self.pieces[:1]]
        for (_, piece), (next_line, _) in zip(self.pieces, self.pieces[1:], strict=False):
            starts += [next_line] * piece.count("\n")
        return [] if texts == [""] else [LogLine(line, text) for line, text in zip(starts, texts, strict=False)]


def parse(text: str) -> Element:
    parser = expat.ParserCreate()
    document = Element("", {}, 1)
    stack = [document]

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_DEPTH:
            raise Unreadable(TOO_DEEP)
        element = Element(tag.rpartition(":")[2], attributes, parser.CurrentLineNumber)
        stack[-1].children.append(element)
        stack.append(element)

    parser.StartDoctypeDeclHandler = _refuse_dtd
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.CharacterDataHandler = lambda piece: stack[-1].pieces.append((parser.CurrentLineNumber, piece))
    try:
        parser.Parse(_legal(text), True)
    except expat.ExpatError as error:
        raise Unreadable(f"it is cut short or not well-formed XML ({error})") from None
    return document.children[0]


def _legal(text: str) -> str:
    # The declaration may follow blank lines, or name an encoding that the file no longer has.
    if declaration := _DECLARATION.match(text):
        text = "\n" * declaration[0].count("\n") + text[declaration.end() :]
    text = _ILLEGAL_REFERENCE.sub("", text) if "#" in text else text
    # The parser would count a lone carriage return as a line.
    return _ILLEGAL_CHARACTER.sub("", text).replace("\r", " ")


def _refuse_dtd(*_: object) -> NoReturn:
    raise Unreadable("it has a DTD, and entities are not allowed")
