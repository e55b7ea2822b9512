"""The CI files that run ci-resolver with no server."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Adoption:
    files: Mapping[str, str]
    steps: tuple[str, ...]  # what is left for a person
