"""Secrets known by their shape, or by their place in a header, URL or command."""

from typing import Any

from ci_resolver.redaction.masks import COLOUR, GAP, MASK, Mask

_WORD_START = rf"(\b|{COLOUR}|_|\\[nrt]|%[0-9A-F]{{2}})"
_TOKENS = {
    "ghp_ gho_ ghu_ ghs_ ghr_": r"ghs_\d+_[\w.-]{19,}[\w-]|gh[pousr]_[A-Za-z0-9]{30,}",
    "github_pat_": r"github_pat_\w{30,}",
    "glpat- glptt- glrt gldt- glcbt- gloas- glsoat- glagent- glft- glimt- glffct- gr1348941": (
        r"(?:gl(?:pat|ptt|rtr?|dt|cbt|oas|soat|agent|ft|imt|ffct)-|GR1348941)[\w.-]{19,}[\w-]"
    ),
    "akia asia": r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    "aiza ya29. gocspx-": r"AIza[\w-]{35}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    "xox xapp-": r"(?:xox[abcdeprs]|xapp)-[0-9][A-Za-z0-9-]{9,}",
    "k_live_ k_test_ whsec_": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9]{24,}",
    "sk-": r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}",
    "npm_ pypi-ag rubygems_": r"npm_[A-Za-z0-9]{36,}|pypi-Ag[\w-]{30,}|rubygems_[0-9a-f]{48}",
    "hf_ dckr_ _v1_": r"hf_[A-Za-z0-9]{30,}|dckr_[po]at_[\w-]{20,}|do[opr]_v1_[0-9a-f]{64}",
    "hvs. hvb. sg.": r"hv[sb]\.[\w-]{24,}|SG\.[\w-]{16,}\.[\w-]{30,}",
    "sqp_ squ_ sqa_ bkua_ sntry": r"(?:sq[pua]|bkua)_[0-9a-f]{40}|sntry[su]_[\w+/=]{40,}",
    "ccipat_ akcp shpat_ glsa_": r"(?:CCIPAT_|AKCp|shpat_|glsa_)\w{32,}",
    ".atlasv1. age-secret-key-": r"\w{14}\.atlasv1\.[\w-]{40,}|AGE-SECRET-KEY-1[0-9A-Z]{50,}",
    ".eyj": r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*",
}
# These count inside a word too, as where a colour that set one off has been taken out.
_UNMISTAKABLE = ("ghp_", "github_pat_", "glpat-", "xox", "npm_", "sqp_", "ccipat_")
_URL_CHARACTER = r"""[^\s/"'<>`\\]"""
_QUOTE = r"""(?:\\*["'])?"""


def _mask_user_info(match: Any) -> bytes:
    """A long user name with a digit is a token, whatever the password beside it."""
    whole: bytes = match[0]
    user, colon, password = whole[3:-1].partition(b":")
    if len(user) >= 20 and user.translate(None, b"_-").isalnum() and user.translate(None, b"0123456789") != user:
        user = MASK
    is_port = password.partition(b"?")[0].isdigit() and b"?" in password
    if password.strip(b"*") and not password.startswith((b"${", b"{")) and not is_port and not user.startswith(b"[:"):
        password = MASK
    return b"://" + user + colon + password + b"@"


def _mask_unless_variable(match: Any) -> bytes:
    before, value = match.groups()
    return bytes(match[0] if value.strip(b"\"'").startswith((b"$", b"*", b"-", MASK)) else before + MASK)


_ARGUMENT = r"""("[^"\n]+"|'[^'\n]+'|[^\s"']+)"""
BY_SHAPE = (
    *(
        Mask(stems, rf"{'()' if stems.startswith(_UNMISTAKABLE) else _WORD_START}(?:{token})")
        for stems, token in _TOKENS.items()
    ),
    Mask("hooks.slack /api/webhooks/", r"(hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/)[\w/-]{20,}"),
    Mask(
        "authorization",
        rf"(?i)(authorization{_QUOTE}\]?{GAP}(?:=>|[:=]){GAP}{_QUOTE}(?:bearer|basic|token|negotiate) +)"
        r"[\w.~+/=-]{4,}",
    ),
    Mask("authorization:", r"(?i)(authorization: +)[\w.~+/=-]{20,}"),
    Mask("bearer", r"(\bBearer +)[\w.~+/=-]{20,}"),
    Mask("sig= signature=", r"(?i)([?&;](?:sig|signature|x-(?:amz|goog)-signature)=)[\w%+/=-]{16,}"),
    Mask('"auth', r'(\\*"auth\\*" *: *\\*")[A-Za-z0-9+/]{12,}=*'),
    Mask("<password> <passphrase>", r"(?i)(<pass(?:word|phrase)>)[^\s<${\[*][^<\n]*"),
    Mask("curl", r"""(\bcurl [^\n]*?(?:-u|--user)[ =]?["']?[\w.@-]+:)[^\s"'$\[*][^\s"']*"""),
    Mask("machine", r"(\bmachine +\S+ +login +\S+ +password +)(\S+)", _mask_unless_variable),
    Mask(
        "login sshpass",
        rf"(\b(?:(?:docker|podman|az|registry) login|sshpass)(?: [^\s|;&]+)*? -p +){_ARGUMENT}",
        _mask_unless_variable,
    ),
    Mask("mysql", rf"(\bmysql(?:dump|admin)?(?: [^\s|;&]+)*? -p){_ARGUMENT}", _mask_unless_variable),
    # Up to the last @ before the path, since a password can hold one.
    Mask("://", rf"://{_URL_CHARACTER}+@", _mask_user_info),
)
