"""People's answers, and the rest of what a Change's past means for its gate and its budgets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from ci_resolver.domain.evidence import Evidence
from ci_resolver.domain.fixes import Entry
from ci_resolver.domain.stored import stored_as


@stored_as("Answer")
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
    """All but `answers` leave out the resolution at hand."""

    answers: Mapping[str, Answer] = field(default_factory=dict)  # the latest for each item, unless it has expired
    red_tests: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by check
    red_paths: frozenset[str] = frozenset()  # the files in their traces
    blockers: frozenset[str] = frozenset()  # ids of the failures that the last resolution ended with
    entries: tuple[Entry, ...] = ()
    latest: Mapping[str, Evidence] = field(default_factory=dict)  # each check's last required run at a head
    passed: Mapping[str, datetime] = field(default_factory=dict)  # when each check last passed at a head
    reruns: Mapping[str, int] = field(default_factory=dict)  # by check, on this head
    flakes: Mapping[str, frozenset[str]] = field(default_factory=dict)  # the repository's last week: where each showed
    attempts_pushed: tuple[str, ...] = ()  # for each of our commits on the Change, the digests of its checks
    review: Answer | None = None  # an approval of the head as a whole, where policy counts one
    open_issues: frozenset[str] = frozenset()  # their keys
    files_issues: bool = False  # an issue that is missing will be opened before the gate is shown
