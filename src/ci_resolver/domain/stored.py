"""The names under which types are stored and hashed. They never change, whatever a class is called."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T", bound=type)
_TAGS: dict[type, str] = {}


def stored_as(tag: str, **stored_names: str) -> Callable[[T], T]:
    """`stored_names` maps each field of a dataclass that was renamed after a release to its name in stored JSON."""

    def register(kind: T) -> T:
        _TAGS[kind] = tag
        if stored_names:
            config = {"alias_generator": lambda name: stored_names.get(name, name)}
            kind.__pydantic_config__ = config  # type: ignore[attr-defined]
        return kind

    return register


def tag_of(kind: type) -> str:
    if kind not in _TAGS:
        raise TypeError(f"{kind.__qualname__} needs @stored_as before it can be stored or hashed")
    return _TAGS[kind]
