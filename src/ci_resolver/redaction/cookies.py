"""Cookies, in headers, commands and the dumps of HTTP libraries."""

from typing import Any

from ci_resolver.redaction.masks import GAP, MASK, Mask, compiled

_ATTRIBUTES = (b"path", b"domain", b"expires", b"max-age", b"samesite", b"priority")
_PAIRS = r"""([\w.-]+=(?:"[^\s";]*"|[^\n"'\\])(?:="[^\s";]*"|[^\n"'\\])*)"""
_VALUE = r"""[^\s"'\\;$*{<\[\x1b][^\s"'\\;,<>()\x1b]{5,}"""


def _mask_pairs(match: Any) -> bytes:
    def masked(pair: Any) -> bytes:
        return bytes(pair[0] if pair[2].lower() in _ATTRIBUTES else pair[1] + MASK)

    return bytes(match[1] + compiled(rf'((?:^|; *)([\w.-]+)="?){_VALUE}').sub(masked, match[2]))


def _mask_entries(match: Any) -> bytes:
    return bytes(match[1] + compiled(rf"""(["']: *["']){_VALUE}""").sub(lambda entry: entry[1] + MASK, match[2]))


COOKIES = (
    Mask(
        "cookie",
        rf"""(?i)((?:cookie(?:\\*["'])?\]?{GAP}(?:=>|[:=,]){GAP}\[?|<cookie +|--cookie +)(?:b?\\*["'])?){_PAIRS}""",
        _mask_pairs,
    ),
    Mask("curl", rf"""(\bcurl [^\n]*?-b +["']?){_PAIRS}""", _mask_pairs),
    Mask("cookies", r"""(?i)(cookies["']? *[:=] *\{)([^{}\n]+)""", _mask_entries),
    Mask("sessionid= sessid= .sid=", r"(?i)((?:sessionid|phpsessid|connect\.sid)=)[\w%.~+/=-]{16,}"),
)
