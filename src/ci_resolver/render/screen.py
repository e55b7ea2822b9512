"""Writing to a terminal or a pipe. All text is taken literally: no markup, no control codes, no secrets."""

import os
from typing import TYPE_CHECKING, TextIO

from ci_resolver.redaction import sanitised

if TYPE_CHECKING:
    from rich.console import Console

Piece = str | tuple[str, str]  # text, or text and its style
_LABEL_WIDTH = 11
_WIDEST = 120


def console_for(stream: TextIO) -> "Console":
    from rich.console import Console

    plain = bool(os.environ.get("NO_COLOR"))
    return Console(file=stream, color_system=None if plain else "auto", highlight=False, markup=False, emoji=False)


class Screen:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._console = console_for(stream) if stream.isatty() or os.environ.get("FORCE_COLOR") else None

    def line(self, *pieces: Piece, indent: int = 0) -> None:
        self._print(" " * indent, pieces)

    def field(self, label: str, *pieces: Piece, indent: int = 0, wrap: bool = True) -> None:
        """`wrap=False` is for what the reader will copy."""
        self._print(" " * indent + label.ljust(_LABEL_WIDTH - 1) + " ", pieces, wrap)

    def _print(self, margin: str, pieces: tuple[Piece, ...], wrap: bool = True) -> None:
        pairs = ((piece, "") if isinstance(piece, str) else piece for piece in pieces)
        styled = [(sanitised(text), style) for text, style in pairs]
        if self._console is None:  # a pipe gets whole lines, so that grep finds them
            whole = "".join(text for text, _ in styled).replace("\n", "\n" + " " * len(margin))
            print((margin + whole).rstrip(), file=self._stream)
            return
        from rich.text import Text

        text, width = Text.assemble(*styled), max(20, min(self._console.width, _WIDEST) - len(margin))
        for number, line in enumerate(text.wrap(self._console, width) if wrap else text.split(allow_blank=True)):
            line = Text.assemble(" " * len(margin) if number else (margin, "dim"), line)
            line.rstrip()
            self._console.print(line, soft_wrap=True)


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)


def shortened(text: str, width: int) -> str:
    first, _, rest = text.strip().partition("\n")
    return f"{first[: width - 1]}…" if rest or len(first) > width else first
