"""What a decorator, an annotation or a test call's options say: skips, focus, retries and cases."""

import re

from ci_resolver.guard.languages.model import Language
from ci_resolver.guard.tests.model import Mark, Unit

_STRING = r"""f?(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_REASON = re.compile(
    rf"(?s)\b(?:reason|ignore|Skip|disabledReason) *= *\(?(?:\s*{_STRING})+\s*\)?|(?:^|,)\s*{_STRING},?\s*$"
)
_TAKES_A_CONDITION = re.compile(r"(?i)if|unless|cfg|xfail|On[A-Z]|For[A-Z]")


def apply_marker(unit: Unit, text: str, line: int, language: Language) -> None:
    unit.skips += [_skip(found, line) for found in re.finditer(language.skip_marker, text)]
    unit.is_focused |= bool(re.search(language.focus_marker, text))
    if re.search(language.retry_marker, text):
        unit.retries.append(Mark(text.strip(), line))
    if re.search(language.case_marker, text):
        unit.rows.append(text)


def condition_of(marker: str) -> str:
    """Its arguments without their reason."""
    inside = re.sub(r"(?s)^[^(]*\(|\)\W*$", "", marker) if "(" in marker else ""
    return _REASON.sub("", inside).strip(", \n")


def _skip(found: re.Match[str], line: int) -> Mark:
    text, rest = found.string, found.string[found.start() :]
    if found[0].rstrip().endswith((":", "=>")):  # an option, whose value is the condition
        value = re.split(r",|\}| do\b", text[found.end() :])[0].strip()
        condition = "" if value == "true" or value.startswith(('"', "'")) else value
    else:
        condition = condition_of(rest.partition(")(")[0]) if _TAKES_A_CONDITION.search(found[0]) else ""
    if found[0].startswith("marks") and (rows := re.findall(r"param\(\s*([^,]+)", text[: found.start()])):
        return Mark(rest.partition("\n")[0], line, condition or rows[-1], rows[-1])
    return Mark(text.strip(), line, condition)
