"""A right to use the service."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Token:
    name: str  # answers are recorded under it
    may_approve: bool  # every token may read
    created: datetime
