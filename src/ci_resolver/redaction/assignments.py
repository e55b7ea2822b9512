"""Secrets known by the name that they are given, told from code and prose that use the same names."""

from typing import Any

from ci_resolver.redaction.masks import GAP, MASK, Mask, compiled
from ci_resolver.redaction.words import is_plain, names_a_secret

_STEMS = "passw passphrase _pass .pass -pass pwd secret token credential _auth key"
_NAME = (
    r"(?:password|passwd|passphrase|[_.-]pass|[_;]pwd|secret|(?:publickey)?token|credentials?|_auth|secret_key_base"
    r"|(?:api|access|account|private|secret|signing|encryption|master|license|deploy|subscription)[_.-]?key"
    r"|client-key-data)(?:_?\d{1,2})?"
)
# An unquoted value ends where it would in code, a query or a connection string.
_ENDS_VALUE = r"""\s"',;&()<>{}\[\]\\\x1b"""


def _bare_value_other_than(words: list[str], excluded: str = "") -> str:
    """RE2 has no lookahead, and each match costs a hundred times what it costs to pass over a line."""
    initials = sorted({word[0] for word in words if word})
    branches = [f"[^{_ENDS_VALUE}{excluded}{''.join(initials)}][^{_ENDS_VALUE}]*"]
    branches += [each + _bare_value_other_than([word[1:] for word in words if word[:1] == each]) for each in initials]
    return f"(?:{'|'.join(branches)})"


_BARE = _bare_value_other_than(["null", "none", "nil", "true", "false", "undefined"], excluded="=:")
_VALUE = (
    r"""(?:\\+"(?P<escaped>[^"\n]*?)\\+"|"(?P<double>(?:[^"\\\n]|\\.)+)"|'(?P<single>[^'\n]+)'"""
    rf"|(?P<bare>{_BARE})(?P<after>[(\[{{,)]|(?m:[ \t\r]*$))?)"
)
_PLACEHOLDER = (
    r"(?i)\$[A-Z_]+\d?|\$[{(].*|\$env:.*|%\w+%|%[(s].*|\{.*\}|<.*>|\*+|--?[a-z-]+|\[REDACTED\]"
    r"|none|null|nil|true|false|undefined|x+|\.+"
)
_IDENTIFIER = r"[A-Za-z_]+|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+"
# What follows "password:" in annotations and messages.
_NOT_A_PASSWORD = (
    r"(?:[A-Z][a-z]+)+|[A-Z]+|.*[._].*|str|string|bytes|bool|boolean|int|any|text|number|password|required|missing"
    r"|invalid|empty|incorrect|wrong|expired|unset|set|hidden|masked|optional|yes|failed|passed"
)


def _mask_value(match: Any) -> bytes:
    name, sign, escaped, double, single, bare, after = match.groups()
    value: bytes = escaped or double or single or bare or b""
    whole: bytes = match[0]
    if len(value) < 3 or compiled(_PLACEHOLDER).fullmatch(value):
        return whole
    if not (_is_bare_secret(name, sign, value, after) if bare else _is_quoted_secret(name, value)):
        return whole
    before, _, rest = whole.rpartition(value)
    return before + MASK + rest


def _is_quoted_secret(name: bytes, value: bytes) -> bool:
    # Parsers have tokens too: token="identifier".
    return name.isupper() or not name.lower().endswith(b"token") or _looks_generated(value)


def _is_bare_secret(name: bytes, sign: bytes, value: bytes, after: bytes | None) -> bool:
    """`after` is the bracket or comma that follows the value, blank at the end of a line, and otherwise None."""
    could_be_code = compiled(_IDENTIFIER).fullmatch(value) is not None
    # Every .NET assembly's name ends in its PublicKeyToken.
    if after in (b"(", b"[", b"{") or name == b"PublicKeyToken":
        return False
    is_argument = after in (b",", b")")
    ends_line = after is not None and not is_argument
    lowered = name.lower()
    if sign == b"=" and name.isupper():
        return not (could_be_code and is_argument)
    if lowered.endswith(b"token") or (lowered.endswith(b"pass") and sign != b"=" and not name.isupper()):
        is_reference = could_be_code and (is_argument or (sign != b"=" and b"." in value) or b"_" in value)
        return _looks_generated(value) and not (is_reference and len(value) < 40)
    if sign == b"=" or name.startswith(b"--"):
        return not (could_be_code and (is_argument or value.lower().endswith(lowered)))
    if could_be_code and ends_line and b":" in sign and (name.isupper() or lowered.startswith(b"pass")):
        return len(value) >= 20 or compiled(_NOT_A_PASSWORD).fullmatch(value) is None
    return not could_be_code or (value.isalpha() and len(value) >= 32)


def _looks_generated(value: bytes) -> bool:
    has_digit = any(byte in b"0123456789" for byte in value)
    return b" " not in value and len(value) >= (7 if has_digit else 20)


def _mask_word(match: Any) -> bytes:
    """A password on a line of its own may hold any punctuation, unless it reads as a call or a lookup."""
    before, value, end = match.groups()
    is_code = compiled(r"[\w.]+(?:[(\[].*[(\[)\]])?[,;)]*|[\w.]+[(\[]|\$.*").fullmatch(value)
    return bytes(match[0] if is_code or compiled(_PLACEHOLDER).fullmatch(value) else before + MASK + end)


def _mask_variable(match: Any) -> bytes:
    """In code, such a constant often holds the name of a setting, or a lookup."""
    before, name, sign, value, after = match.groups()
    text = value.decode("latin-1")
    is_code = after or (sign != b"=" and is_plain(text) and (b"_" in value or b"." in value))
    is_secret = names_a_secret(name.decode()) and not is_code and not compiled(_PLACEHOLDER).fullmatch(value)
    return bytes(before + MASK if is_secret else match[0])


def _mask_pair(match: Any) -> bytes:
    """A pair of names, as in `("password", "email")`, is no secret."""
    before, name, value, end = match.groups()
    is_name = is_plain(value.decode("latin-1")) and (not name.isupper() or value.isupper())
    is_secret = names_a_secret(name.decode()) or name.lower() == b"authorization"
    return bytes(before + MASK + end if is_secret and not is_name and b"$" not in value[:1] else match[0])


BY_NAME = (
    Mask(
        "_key _salt _cookie",
        rf"""(([A-Z0-9]+_(?:KEY|SALT|COOKIE))(?:\\*["'])?\]?({GAP}(?:=>|[=:]){GAP})(?:\\*["'])?)"""
        rf"([^{_ENDS_VALUE}=:][^{_ENDS_VALUE}]{{7,}})([(\[])?",
        _mask_variable,
    ),
    Mask(
        f"{_STEMS} authorization",
        rf"""([(\[]b?["']([\w.-]*(?i:{_NAME}|key|authorization))["'], *b?["'])([^"'\n]{{3,}})(["'][)\]])""",
        _mask_pair,
    ),
    Mask(
        "pass secret",
        r"(?m)((?:PASSWORD|PASSWD|_PASS|SECRET)=|(?i:password): +)"
        r"""([^\s"'\[\\\x1b][^\s"'\\\x1b]{5,})([ \t\r]*$)""",
        _mask_word,
    ),
    Mask(_STEMS, rf"""(?i)(?P<name>{_NAME})(?:\\*["'])?\]?(?P<sign>{GAP}(?:=>|:=|[=:]){GAP}){_VALUE}""", _mask_value),
    Mask(_STEMS, rf"(?i)(?P<name>--[\w-]*{_NAME}|\baws_secret_access_key|_authToken)(?P<sign> +){_VALUE}", _mask_value),
)
