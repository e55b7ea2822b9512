"""Removing what a terminal would obey instead of show."""

import re

# No branch crosses a line feed, so an unfinished sequence cannot swallow the lines after it.
_CONTROLS = (
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]"  # colours, cursor moves
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90\x98\x9c-\x9f\n]*+(?:\x07|\x1b\\|\x9c)"  # titles, links
    r"|\x1b[ -/]{0,4}[0-~]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]"
)


def printable(text: str) -> str:
    """The text without escape sequences, control characters and direction overrides. Line feeds and tabs stay."""
    # Most lines have none, and then the pattern need not be compiled or tried.
    lines = text.split("\n")
    return "\n".join([line if line.replace("\t", "").isprintable() else re.sub(_CONTROLS, "", line) for line in lines])
