"""Knowing our own comments and issues again."""

import base64
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from ci_resolver.domain.incidents import TrackedFailure

_MARK = re.compile(r"<!-- ci-resolver:([\w =-]+) -->\s*\Z")
_FAILURES = TypeAdapter(list[TrackedFailure])
_MOST_FAILURES = 30
_LONGEST = 100_000


def marked(body: str, *words: str) -> str:
    return f"{body}\n\n<!-- ci-resolver:{' '.join(words)} -->"


def mark_of(body: str) -> list[str]:
    """Only the very end counts, so that a quoted log cannot forge one. Its author has to be checked too."""
    match = _MARK.match(body, max(0, body.rfind("<!--")))
    return match[1].split() if match else []


def packed(tracked_failures: Sequence[TrackedFailure]) -> str:
    """As one word of a mark, so that a machine with no ledger knows what an issue is about."""
    data = _FAILURES.dump_json(
        [replace(each, error="") for each in tracked_failures[:_MOST_FAILURES]], exclude_defaults=True
    )
    return base64.b32encode(zlib.compress(data)).decode()


def failures_marked_in(body: str) -> list[TrackedFailure]:
    match mark_of(body):
        case ["issue", _, _, word]:
            try:
                return _FAILURES.validate_json(zlib.decompressobj().decompress(base64.b32decode(word), _LONGEST))
            except (ValueError, zlib.error):  # someone has edited it
                return []
        case _:
            return []


def keys_in(body: str) -> set[str]:
    mark = mark_of(body)
    return {*mark[1:2], *(each.key for each in failures_marked_in(body))} if mark[:1] == ["issue"] else set()
