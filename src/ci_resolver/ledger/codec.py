"""Domain values as stored JSON."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter

from ci_resolver.domain.fixes import Entry
from ci_resolver.domain.resolution import AnyEntry
from ci_resolver.domain.stored import tag_of
from ci_resolver.redaction import redact

T = TypeVar("T")
_ENTRIES = {tag_of(kind): kind for kind in get_args(AnyEntry)}
_NOT_STORABLE = re.compile("[\0\ud800-\udfff]")


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def encode(value: object) -> str:
    # Python's own JSON, because a file's name need not be valid Unicode.
    return json.dumps(_plain(value), separators=(",", ":"), default=datetime.isoformat)


def encode_redacted(value: object) -> str:
    """For values that hold the user's commands and variables."""
    return json.dumps(_redacted(_plain(value)), separators=(",", ":"))


def decode(kind: type[T], text: str) -> T:
    value: T = _adapter(kind).validate_python(json.loads(text))
    return value


def decode_entry(kind: str, text: str) -> Entry:
    entry: Entry = decode(_ENTRIES[kind], text)
    return entry


def utc(moment: datetime) -> datetime:
    """SQLite keeps no time zone."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def column(text: str) -> str:
    return _NOT_STORABLE.sub("\ufffd", text)


def _plain(value: object) -> Any:
    return _adapter(type(value)).dump_python(value, by_alias=True)


def _redacted(value: Any, key: str = "") -> Any:
    if key == "env":
        return {name: redact(f"{name}={text}").partition("=")[2] for name, text in value.items()}
    if key == "recipes":  # they are run as stored, and come from the base or the operator
        return value
    if isinstance(value, dict):
        return {name: _redacted(item, name) for name, item in value.items()}
    if isinstance(value, tuple):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) and key != "name" else value
