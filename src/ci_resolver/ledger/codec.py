"""Domain values as stored JSON."""

import json
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter

from ci_resolver.domain.fixes import Entry
from ci_resolver.domain.resolution import AnyEntry
from ci_resolver.domain.stored import tag_of
from ci_resolver.redaction import redact
from ci_resolver.redaction.variables import OwnSecrets, masked_value

T = TypeVar("T")
_ENTRIES = {tag_of(kind): kind for kind in get_args(AnyEntry)}
_SCRIPTS = ("run", "setup", "commands", "thorough")  # CI's expressions put variables' values into them
_NOT_STORABLE = re.compile("[\0\ud800-\udfff]")


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def encode(value: object) -> str:
    # Python's own JSON, because a file's name need not be valid Unicode.
    return json.dumps(_plain(value), separators=(",", ":"), default=datetime.isoformat)


def encode_redacted(value: object) -> str:
    """For values that hold the user's commands and variables."""
    plain = _plain(value)
    return json.dumps(_redacted(plain, OwnSecrets(_variables(plain), is_public=str.isalpha)), separators=(",", ":"))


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


def _variables(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    if key == "env":
        yield from value.items()
    elif isinstance(value, dict):
        yield from (pair for name, item in value.items() for pair in _variables(item, name))
    elif isinstance(value, tuple):
        yield from (pair for item in value for pair in _variables(item))


def _redacted(value: Any, secrets: OwnSecrets, key: str = "") -> Any:
    if key == "env":
        return {name: secrets.masked_text(masked_value(name, text)) for name, text in value.items()}
    if key == "recipes":  # they are run as stored, and come from the base or the operator
        return value
    if isinstance(value, dict):
        return {name: _redacted(item, secrets, name) for name, item in value.items()}
    if isinstance(value, tuple):
        return [_redacted(item, secrets, key if key in _SCRIPTS else "") for item in value]
    if not isinstance(value, str) or key == "name":
        return value
    return redact(secrets.masked_text(value) if key in _SCRIPTS else value)
