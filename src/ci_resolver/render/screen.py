"""Writing to a terminal or a pipe. All text is taken literally: no markup, no control codes, no secrets."""

import os
from typing import TextIO

from rich.console import Console
from rich.text import Text

from ci_resolver.redaction import printable, redact

Piece = str | tuple[str, str]  # text, or text and its style
_LABEL_WIDTH = 11
_WIDEST = 120


def console_for(stream: TextIO) -> Console:
    plain = bool(os.environ.get("NO_COLOR"))
    return Console(file=stream, color_system=None if plain else "auto", highlight=False, markup=False, emoji=False)


class Screen:
    def __init__(self, stream: TextIO) -> None:
        self._console = console_for(stream)

    def line(self, *pieces: Piece, indent: int = 0) -> None:
        self._print(Text(" " * indent), _joined(pieces))

    def field(self, label: str, *pieces: Piece, indent: int = 0, wrap: bool = True) -> None:
        """`wrap=False` is for what the reader will copy."""
        self._print(Text(" " * indent + label.ljust(_LABEL_WIDTH - 1) + " ", "dim"), _joined(pieces), wrap)

    def _print(self, margin: Text, text: Text, wrap: bool = True) -> None:
        # A pipe gets whole lines, so that grep finds them.
        if wrap and self._console.is_terminal:
            lines = text.wrap(self._console, max(20, min(self._console.width, _WIDEST) - len(margin)))
        else:
            lines = text.split(allow_blank=True)
        for number, line in enumerate(lines):
            whole = Text.assemble(Text(" " * len(margin)) if number else margin, line)
            whole.rstrip()
            self._console.print(whole, soft_wrap=True)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)


def shortened(text: str, width: int) -> str:
    first, _, rest = text.strip().partition("\n")
    return f"{first[: width - 1]}…" if rest or len(first) > width else first


def _joined(pieces: tuple[Piece, ...]) -> Text:
    styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
    return Text.assemble(*((printable(redact(text)), style) for text, style in styled))
