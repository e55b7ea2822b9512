"""Telling what a person wrote from what was generated, and a secret's name from another."""

import re

# Such as `test`, `py311`, `ppc64le` and `MaxHeapSize`.
_WORD = r"[A-Z]{0,20}+[a-z]{0,20}+(?:[A-Z][a-z]{1,20}+)*+(?:\d{1,8}+[A-Za-z]{0,3})?"
_SECRET_NAME = r"(?i)(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|COOKIE|(?:^|_)(?:PASS|AUTH|SALT|PAT))S?$"
_OTHER_KEY = r"(?i)(?:CACHE|PRIMARY|FOREIGN|SORT|PARTITION|PUBLIC|PROJECT|ISSUE|RESTORE)_?KEYS?$"


def is_plain(value: str) -> bool:
    """Made of words and numbers."""
    return all(re.fullmatch(_WORD, word) for word in re.findall("[A-Za-z0-9]+", value))


def names_a_secret(name: str) -> bool:
    return re.search(_SECRET_NAME, name) is not None and re.search(_OTHER_KEY, name) is None
