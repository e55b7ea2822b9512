"""Secrets known because a check's own variables hold them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from html import escape
from urllib.parse import quote

from ci_resolver.redaction.masks import CODES, MASK
from ci_resolver.redaction.secrets import redact
from ci_resolver.redaction.words import is_plain, names_a_secret

_MASK = MASK.decode()
# Masking such a value wherever it stands would shred the text and protect nothing.
_SHORTEST = 6
_STAND_INS = r"(?i)postgres(?:ql)?|mariadb|password|secret|testing|example|changeme|default|localhost|disabled"


def masked_value(name: str, value: str) -> str:
    """The value as it may be shown. `py311` and `--max-old-space-size=4096` stay."""
    masked = redact(f"{name}={value}").partition("=")[2]
    if names_a_secret(name) and len(value) >= _SHORTEST:
        return _MASK
    if masked != value or len(value) < _SHORTEST or value.startswith(("/", "./", "~/", "-")):
        return masked
    return value if is_plain(value) else _MASK


class OwnSecrets:
    """Those of some variables, to be masked wherever they stand."""

    def __init__(self, variables: Iterable[tuple[str, str]], is_public: Callable[[str], bool] | None = None) -> None:
        """A test database's password is often the project's name, which `is_public` can spare."""
        secrets = (each for pair in variables for each in _secrets(*pair) if not (is_public and is_public(each)))
        found = {spelling for secret in secrets for spelling in _spellings(secret)}
        self._spellings = sorted((each.encode(errors="replace") for each in found), key=len, reverse=True)

    def masked(self, data: bytes) -> bytes:
        for spelling in self._spellings:
            data = data.replace(spelling, MASK)
        for spelling in self._spellings if b"\x1b" in data else ():
            split_by_codes = f"{CODES}*".encode().join(re.escape(bytes([byte])) for byte in spelling)
            data = re.sub(split_by_codes, MASK, data)
        return data

    def masked_text(self, text: str) -> str:
        return self.masked(text.encode("utf-8", "surrogatepass")).decode("utf-8", "surrogatepass")


def _secrets(name: str, value: str) -> Iterator[str]:
    """Line by line, so that a log keeps its line numbers. Of a URL, only its password."""
    kept = masked_value(name, value).split(_MASK)
    parts = re.fullmatch("(.*?)".join(map(re.escape, kept)), value, re.DOTALL)
    for part in parts.groups() if parts else (value,):
        lines = map(str.strip, part.splitlines())
        yield from (line for line in lines if len(line) >= _SHORTEST and not re.fullmatch(_STAND_INS, line))


def _spellings(secret: str) -> set[str]:
    """As logs and reports quote it."""
    in_url = quote(secret, safe="", errors="replace")
    return {secret, json.dumps(secret)[1:-1], escape(secret, quote=False), escape(secret), in_url}
