"""The building blocks of the settings' tables."""

from pathlib import PurePosixPath
from typing import Annotated

import re2
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from ci_resolver.settings.patterns import matcher


def _inside_repository(path: str) -> str:
    if path.startswith(("/", "~")) or ".." in PurePosixPath(path).parts:
        raise ValueError("must be a path inside the repository")
    return path


def _not_blank(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("must not be empty or hold a NUL character")
    return text


def _path_pattern(pattern: str) -> str:
    try:
        matcher(pattern)
    except (ValueError, re2.error) as error:
        raise ValueError("is not a pattern that .gitignore could hold") from error
    if ".." in pattern.split("/"):
        raise ValueError("must be a path inside the repository")
    return pattern


Text = Annotated[str, AfterValidator(_not_blank)]
RepositoryPath = Annotated[Text, AfterValidator(_inside_repository)]
PathPattern = Annotated[Text, AfterValidator(_path_pattern)]
Variables = dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], Annotated[str, Field(pattern=r"^[^\x00]*$")]]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, use_attribute_docstrings=True)
