"""What an assertion wanted, as a sentence. A side is called expected only where the output or the syntax says so."""

import re
from collections.abc import Sequence

_MAX_SENTENCE = 240
_LITERAL = re.compile(r"""(?:-?\d[\d_.]*|None|True|False|b?'[^']*'|b?"[^"]*"|[\[\](){},: ])++""")
_LABELLED = (
    re.compile(r"(?im)^\s*expected(?: value to (?:strictly |deeply )?(?:be )?equal(?: to)?)? ?:\s+(\S.*?),?$"),
    re.compile(r"(?im)^\s*(?:received|actual) *:\s+(\S.*?),?$"),
)
_PHRASES = (
    re.compile(r"(?:(?P<subject>\S.*?) = |.*?\bgot:? )(?P<actual>.+?)[,;]? (?:want|wanted|expected):? (?P<wanted>.+)"),
    re.compile(
        r"(?:\w*Error: )?expected (?P<actual>.+?) to (?:be|(?:deeply |strictly )?equal) (?P<wanted>.+?)(?: //.*)?"
    ),
    re.compile(r"(?:.*: )?(?:expected|want):? (?P<wanted>.+?)[,;]? (?:but )?got:? (?P<actual>.+)"),
)


def should_be(subject: str | None, wanted: str, actual: str) -> str:
    return _short(f"{subject or 'the value'} should be {wanted}; it was {actual}")


def should_hold(assertion: str) -> str:
    return _short(f"`{assertion}` should hold")


def from_python(source: str, message: Sequence[str]) -> str | None:
    """From the failing statement and the lines of its AssertionError."""
    shown = message[0].removeprefix("AssertionError: ") if message else ""
    is_assertion = re.search(r"\bassert", source) or shown.startswith("assert ")
    if not is_assertion or not message or not re.match(r"assert |AssertionError", message[0]):
        return None
    written = source.removeprefix("assert ").split(" == ")
    values = shown.removeprefix("assert ").split(" == ")
    if source.startswith("assert ") and shown.startswith("assert ") and len(written) == len(values) == 2:
        literal = [_LITERAL.fullmatch(side) is not None for side in written]
        compound = re.search(r"\b(?:not|and|or|if|for|in)\b", source) or source.count("(") != source.count(")")
        if literal.count(True) == 1 and not compound:
            wanted = literal.index(True)
            return should_be(written[1 - wanted], values[wanted], values[1 - wanted])
    return should_hold((source or shown).removeprefix("assert "))


def from_message(message: str) -> str | None:
    """From output that names the sides: "Expected: 3", "got 4, want 3"."""
    wanted, actual = (pattern.search(message) for pattern in _LABELLED)
    if wanted and actual and not any(side[1].endswith(("{", "[")) for side in (wanted, actual)):
        negated = wanted[1].startswith("not ") or re.search(
            r"operator: '(?!(?:deep)?(?:[sS]trict)?[eE]qual|==)", message
        )
        return None if negated else should_be(None, wanted[1], actual[1])
    first = message.partition("\n")[0].strip()
    for phrase in _PHRASES:
        if match := phrase.fullmatch(first[:_MAX_SENTENCE]):
            if match["actual"].endswith(" not"):
                return None
            return should_be(match.groupdict().get("subject"), match["wanted"], match["actual"])
    return None


def _short(sentence: str) -> str:
    return sentence if len(sentence) <= _MAX_SENTENCE else sentence[: _MAX_SENTENCE - 1] + "…"
