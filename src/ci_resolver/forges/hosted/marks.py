"""Knowing our own comments and issues again."""

import re

_MARK = re.compile(r"<!-- ci-resolver:([\w -]+) -->\s*\Z")


def marked(body: str, *words: str) -> str:
    return f"{body}\n\n<!-- ci-resolver:{' '.join(words)} -->"


def mark_of(body: str) -> list[str]:
    """Only the very end counts, so that a quoted log cannot forge one. Its author has to be checked too."""
    match = _MARK.search(body[-300:])
    return match[1].split() if match else []
