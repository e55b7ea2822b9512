"""Reading the settings file, with errors that name the place and the mend."""

import difflib
import tomllib
from pathlib import Path
from typing import get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ci_resolver.domain.errors import InputError
from ci_resolver.settings.schema import Settings
from ci_resolver.settings.texts import MAX_BYTES, read_text


def read_settings(path: Path) -> Settings:
    return parse_settings(read_text(path, "bad-settings"), str(path))


def parse_settings(text: str, source: str) -> Settings:
    if len(text) > MAX_BYTES:
        raise InputError("bad-settings", f"{source} is larger than the limit of 1 MB")
    if "\0" in text:
        raise InputError("bad-settings", f"{source} is not UTF-8 text; save it as UTF-8")
    try:
        return Settings.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError("bad-settings", f"{source} is not valid TOML: {error}") from error
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError("bad-settings", f"{source}: {_describe(first)}") from error


def _describe(problem: ErrorDetails) -> str:
    location = problem["loc"]
    place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    if problem["type"] == "extra_forbidden":
        known = _keys_at(location[:-1])
        near = difflib.get_close_matches(str(location[-1]), known, n=1)
        return f"unknown key {place}; " + (f"did you mean {near[0]}?" if near else f"known keys: {', '.join(known)}")
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


def _keys_at(location: tuple[int | str, ...]) -> list[str]:
    table: type[BaseModel] = Settings
    for part in location:
        if isinstance(part, str):
            annotation = table.model_fields[part].annotation
            table = next(
                option
                for option in (*get_args(annotation), annotation)
                if isinstance(option, type) and issubclass(option, BaseModel)
            )
    return [field.alias or name for name, field in table.model_fields.items()]
