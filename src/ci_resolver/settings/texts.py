"""Reading a small text file that the user names."""

import sys
from pathlib import Path

from ci_resolver.domain.errors import InputError

MAX_BYTES = 1_000_000


def read_text(path: Path, code: str = "bad-input") -> str:
    """`-` is standard input."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(code, f"{path} is larger than the limit of 1 MB")
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(code, f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(code, f"{path} is not UTF-8 text; save it as UTF-8") from error
    if "\0" in text:
        raise InputError(code, f"{path} is not UTF-8 text; save it as UTF-8")
    return text
