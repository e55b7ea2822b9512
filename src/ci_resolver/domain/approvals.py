"""People's answers, and the rest of what a Change's past means for its gate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Answer:
    item: str  # an attention item's id, which is made from what it asks about
    approved: bool
    reason: str
    by: str
    at: datetime
    expires: datetime | None = None
    authenticated: bool = False  # a forge vouched for `by`


@dataclass(frozen=True)
class History:
    answers: Mapping[str, Answer] = field(default_factory=dict)  # the latest for each item, unless it has expired
    red_tests: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by check, from earlier resolutions
    red_paths: frozenset[str] = frozenset()  # the files in their traces
