"""PEM blocks, line by line, so that a log's own prefixes survive and a mere mention of the marker hides nothing."""

from ci_resolver.redaction.masks import COLOUR, MASK, compiled

_MARKER = b"PRIVATE KEY"
_BEGINS = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_BREAK = r"(?:\\+[nr]|%0[AD]|&#1[03];|[ \t])"
_HEADER = rf"(?:[A-Z][\w-]+: [\w,.-]+{_BREAK}+)"
_ON_ONE_LINE = rf"({_BEGINS}){_BREAK}*{_HEADER}*[A-Za-z0-9+/]{{16}}(?:[A-Za-z0-9+/=\\]|{_BREAK})*"
_BEFORE_END = r"[A-Za-z0-9+/=]+(-----END [A-Z0-9 ]*PRIVATE KEY)"
_BODY_LINE = rf"""([A-Za-z0-9+/=]+)(?:\\+[nr]|["',+;}}|\\\s]|{COLOUR})*$"""
_LONG_RUN = r"([A-Za-z0-9+/]{60,}=*)"
_HEADER_LINES = 4  # Proc-Type, DEK-Info and the like, before the first line of the key itself
_LINES_OF_OTHERS = 3  # that a parallel job may print between two lines of the key


def mask_private_keys(data: bytes) -> bytes:
    if _MARKER not in data:
        return data
    lines = data.split(b"\n")
    waiter, in_body = 0, False
    for index, line in enumerate(lines):
        if _MARKER in line:
            if not waiter and b"-----END" in line and b"-----BEGIN" not in line:
                _mask_back_from(lines, index)
            if waiter:
                line = compiled(_BEFORE_END).sub(lambda match: MASK + match[1], line)
            lines[index] = compiled(_ON_ONE_LINE).sub(lambda match: match[1] + MASK, line)
            still_open = line.rfind(b"-----BEGIN") > line.rfind(b"-----END")
            waiter, in_body = (_HEADER_LINES + 1 if still_open else 0), False
        elif waiter:
            is_last = in_body and b"-----END" in b"".join(lines[index + 1 : index + 3 if b"=" in line else index + 2])
            lines[index] = _masked(line, is_last)
            if lines[index] != line:
                waiter, in_body = _LINES_OF_OTHERS + 1, True
            else:
                waiter -= 1
    return b"\n".join(lines)


def _mask_back_from(lines: list[bytes], end: int) -> None:
    """A tool that repeats the last lines of some output can start in the middle of a key."""
    for index in reversed(range(end)):
        masked = _masked(lines[index], is_last=index == end - 1 and lines[index].rstrip().endswith(b"="))
        if masked == lines[index] and index < end - 1:
            break
        lines[index] = masked


def _masked(line: bytes, is_last: bool) -> bytes:
    # A structured log has fields after the message too.
    body = compiled(_LONG_RUN).search(line) or compiled(_BODY_LINE).search(line)
    if body and (len(body[1]) >= 16 or is_last):
        return line[: body.start(1)] + MASK + line[body.end(1) :]
    return line
