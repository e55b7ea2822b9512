"""Reading a file that the user names. `-` is standard input."""

import sys
from contextlib import suppress
from pathlib import Path

from ci_resolver.domain.errors import InputError

MAX_BYTES = 1_000_000


def read_bytes(path: Path, limit: int, code: str = "bad-input") -> bytes:
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(code, f"cannot read {path}: {error.strerror}") from error
    if len(data) > limit:
        raise InputError(code, f"{path} is larger than the limit of {limit >> 20 or 1} MB")
    return data


def read_text(path: Path, code: str = "bad-input") -> str:
    data = read_bytes(path, MAX_BYTES, code)
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    raise InputError(code, f"{path} is not UTF-8 text; save it as UTF-8")
