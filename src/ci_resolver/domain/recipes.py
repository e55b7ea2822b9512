"""Known fixes, as data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    id: str
    version: int
    summary: str
    rules: tuple[str, ...]  # the diagnosis rules that trigger it
    commands: tuple[tuple[str, ...], ...]  # ways to start the same tool; the first that exists is used
    arguments: tuple[str, ...]  # "{codes}" stands for the findings' codes; the files follow
    checked_by: str  # the words by which to know a check's command as this tool's
    options: tuple[str, ...] = ()  # taken over from that command; one that ends in "=" has a value
    follows: tuple[str, ...] = ()  # it also tidies up after these recipes, where a check asks for it


@dataclass(frozen=True)
class RecipeOrder:
    recipe: str
    paths: tuple[str, ...]  # all that it may change
    codes: tuple[str, ...] = ()
    directory: str = "."
    check_command: str = ""
