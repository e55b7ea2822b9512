"""What `doctor` finds."""

from dataclasses import dataclass
from enum import StrEnum


class Health(StrEnum):
    OK = "ok"
    LIMITED = "limited"  # a resolution works, with less
    MISSING = "missing"


@dataclass(frozen=True)
class Probe:
    name: str
    health: Health
    detail: str
    advice: str = ""
