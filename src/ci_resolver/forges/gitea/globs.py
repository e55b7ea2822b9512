"""The patterns with which branch protection names its checks."""

import re

import re2

_TOKEN = re.compile(r"\\(.)|\[(!?)([^]]+)\]|(.)", re.DOTALL)


def matches(pattern: str, context: str) -> bool:
    """Besides `*` they have `?`, `[a-c]`, `[!a]` and `{a,b}`. A malformed one matches only itself."""
    parts, depth = [], 0
    for escaped, negated, members, plain in _TOKEN.findall(pattern):
        if members:
            parts.append(f"[{'^' if negated else ''}{'-'.join(map(re2.escape, members.split('-')))}]")
        elif plain == "{" or (depth and plain in (",", "}")):
            depth += {"{": 1, ",": 0, "}": -1}[plain]
            parts.append({"{": "(?:", ",": "|", "}": ")"}[plain])
        else:
            parts.append({"*": ".*", "?": "."}.get(plain) or re2.escape(escaped or plain))
    options = re2.Options()
    options.log_errors = False
    try:
        return pattern == context or re2.fullmatch("".join(parts), context, options) is not None
    except re2.error:
        return False
