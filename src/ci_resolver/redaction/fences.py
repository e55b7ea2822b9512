"""Quoting text so that it cannot close its own quotation."""

import re


def ticks_for(text: str, at_least: int = 1) -> str:
    return "`" * max(at_least, 1 + max(map(len, re.findall("`+", text)), default=0))


def fenced(text: str, label: str = "") -> str:
    fence = ticks_for(text, at_least=3)
    return f"{fence}{label}\n{text}\n{fence}"
