"""Finding secrets by their shape or by the name that they are given. All scanning is RE2, so it takes linear time."""

from collections.abc import Callable
from functools import cache
from typing import Any

import re2

_MASK = b"[REDACTED]"

_COLOUR = r"(?:\x1b\[[0-9;]*m)"
_WORD_START = rf"(?:\b|{_COLOUR})"
_GAP = rf"(?:[ \t]|{_COLOUR})*"

_PROVIDER_TOKEN = "|".join(
    [
        r"gh[pousr]_[A-Za-z0-9]{30,}",
        r"github_pat_\w{30,}",
        r"gl(?:pat|ptt|rt|dt|cbt|oas|soat|agent)-[\w.-]{19,}\w",
        r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",
        r"AIza[\w-]{35}",
        r"ya29\.[\w-]{20,}",
        r"(?:xox[abeprs]|xapp)-[0-9][A-Za-z0-9-]{9,}",
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
        r"whsec_[A-Za-z0-9]{24,}",
        r"sk-(?:ant|proj|svcacct|admin)-[\w-]{20,}",
        r"sk-[A-Za-z0-9]{32,}",
        r"npm_[A-Za-z0-9]{36}",
        r"pypi-Ag[\w-]{30,}",
        r"hf_[A-Za-z0-9]{30,}",
        r"dckr_pat_[\w-]{20,}",
        r"do[opr]_v1_[0-9a-f]{64}",
        r"hv[sb]\.[\w-]{24,}",
        r"SG\.[\w-]{16,}\.[\w-]{30,}",
        r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*",
    ]
)
# In each, the first group is what precedes the secret and stays.
_BY_SHAPE = (
    rf"({_WORD_START}|_|\\n)(?:{_PROVIDER_TOKEN})",
    r"(hooks\.slack\.com/services/)[\w/]{20,}",
    rf"""(?i)(authorization["']?\]?{_GAP}[:=]{_GAP}["']?(?:bearer|basic|token|negotiate) +)[\w.~+/=-]{{4,}}""",
    r"""(?i)(authorization: +)[\w.~+/=-]{20,}""",
    r"(\bBearer +)[\w.~+/=-]{20,}",
    r"(?i)([?&](?:sig|signature|x-amz-signature)=)[\w%+/=-]{16,}",
    r"""(\bcurl [^\n]*?(?:-u|--user)[ =]["']?[\w.@-]+:)[^\s"'$\[]+""",
)
_URL_PASSWORD = r"""(://[^\s/:@"'\[]*:)[^\s/"'?#]+@"""

_SECRET_NAME = r"(?:password|passwd|passphrase|_pass|_pwd|secret|token|credentials?|_auth|(?:api|access|account|private|secret|signing)[_-]?key)"  # noqa: E501
_VALUE = r"""(?:"(?P<double>[^"\n]*)"|'(?P<single>[^'\n]*)'|(?P<bare>[^\s"'=:,;&()<>{}\[\]\\\x1b][^\s"',;&()<>{}\[\]\\\x1b]*)(?P<after>[(\[,)]?))"""  # noqa: E501
_BY_NAME = (
    rf"""(?i)(?P<name>{_SECRET_NAME})["']?\]?(?P<sign>{_GAP}(?:=>|:=|[=:]){_GAP}){_VALUE}""",
    rf"""(?i)(?P<name>--[\w-]*{_SECRET_NAME})(?P<sign> +){_VALUE}""",
)
_PLACEHOLDER = r"(?i)[$%{<*-].*|\[REDACTED\]|none|null|nil|true|false|undefined|x+|\.+"
_IDENTIFIER = r"[A-Za-z_]+|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+"

_KEY_BEGINS = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_KEY_ON_ONE_LINE = rf"({_KEY_BEGINS})(?:\\+[nr]|[ \t])*[A-Za-z0-9+/]{{16}}[A-Za-z0-9+/=\\ ]*"
_KEY_LINE = r"""([A-Za-z0-9+/=]+)(?:\\[nr]|["',+\s]|\x1b\[[0-9;]*m)*$"""
_KEY_HEADER_LINES = 4  # Proc-Type, DEK-Info and the like, before the first line of the key itself


def redact(text: str) -> str:
    """The text with each secret masked. It keeps its line feeds."""
    return redact_bytes(text.encode("utf-8", "surrogatepass")).decode("utf-8", "surrogatepass")


def redact_bytes(data: bytes) -> bytes:
    """Like `redact`, for bytes in any encoding that extends ASCII."""
    data = _mask_private_keys(data)
    for pattern in _BY_SHAPE:
        data = _replace(pattern, lambda match: match[1] + _MASK, data)
    data = _replace(_URL_PASSWORD, lambda match: match[1] + _MASK + b"@", data)
    for pattern in _BY_NAME:
        data = _replace(pattern, _mask_value, data)
    return data


@cache
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # so that invalid UTF-8 cannot end a match early
    return re2.compile(pattern.encode(), options)


def _replace(pattern: str, replacement: Callable[[Any], bytes], data: bytes) -> bytes:
    return bytes(_compiled(pattern).sub(replacement, data))


def _mask_value(match: Any) -> bytes:
    name, sign, double, single, bare, after = match.groups()
    value: bytes = double or single or bare or b""
    whole: bytes = match[0]
    if len(value) < 4 or _compiled(_PLACEHOLDER).fullmatch(value):
        return whole
    if not (_is_bare_secret(name, sign, value, after) if bare else _is_quoted_secret(name, value)):
        return whole
    before, _, rest = whole.rpartition(value)
    return before + _MASK + rest


def _is_quoted_secret(name: bytes, value: bytes) -> bool:
    # Parsers have tokens too: token="identifier".
    return name.isupper() or not name.lower().endswith(b"token") or _looks_generated(value)


def _is_bare_secret(name: bytes, sign: bytes, value: bytes, after: bytes) -> bool:
    if after in (b"(", b"["):
        return False
    could_be_code = _compiled(_IDENTIFIER).fullmatch(value) is not None
    if sign == b"=" and name.isupper():
        return not (could_be_code and after)
    if name.lower().endswith(b"token"):
        return _looks_generated(value) and not (could_be_code and (after or sign != b"=") and len(value) < 40)
    if sign == b"=" or name.startswith(b"--"):
        return not (could_be_code and (after or name.lower() in value.lower()[-len(name) :]))
    return not could_be_code


def _looks_generated(value: bytes) -> bool:
    has_digit = any(byte in b"0123456789" for byte in value)
    return b" " not in value and len(value) >= (8 if has_digit else 20)


def _mask_private_keys(data: bytes) -> bytes:
    """Line by line, so that a log's own prefixes survive and a mere mention of the marker hides nothing."""
    if b"PRIVATE KEY" not in data:
        return data
    lines = data.split(b"\n")
    patience, in_body = 0, False
    for index, line in enumerate(lines):
        if b"PRIVATE KEY" in line:
            lines[index] = _replace(_KEY_ON_ONE_LINE, lambda match: match[1] + _MASK, line)
            still_open = line.rfind(b"-----BEGIN") > line.rfind(b"-----END")
            patience, in_body = (_KEY_HEADER_LINES + 1 if still_open else 0), False
        elif patience:
            body = _compiled(_KEY_LINE).search(line)
            is_last = in_body and (b"=" in line[-4:] or b"-----END" in b"".join(lines[index + 1 : index + 2]))
            if body and (len(body[1]) >= 16 or is_last):
                lines[index] = line[: body.start(1)] + _MASK + line[body.end(1) :]
                patience, in_body = 1, True
            else:
                patience -= 1
    return b"\n".join(lines)
