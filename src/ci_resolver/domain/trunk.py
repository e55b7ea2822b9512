"""The default branch, as triage needs to know it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ci_resolver.domain.stored import stored_as


@stored_as("Landed")
@dataclass(frozen=True)
class Landed:
    """One step of the branch's own history: a merged Change, or a commit that was pushed."""

    commit: str
    subject: str
    paths: tuple[str, ...]


@stored_as("Lag")
@dataclass(frozen=True)
class Lag:
    """A version file that is behind a release that has been cut."""

    path: str
    line: int
    text: str  # that line
    version: str
    tag: str
    released: str  # the tag's version
    changelog: str | None = None  # the one beside it, if it lacks that release
    lock: str | None = None  # a lock file that holds the version too


@stored_as("Trunk")
@dataclass(frozen=True)
class Trunk:
    commits: tuple[Landed, ...]  # the oldest first; the last is under triage
    green: Mapping[str, str] = field(default_factory=dict)  # by check: the last commit on which it passed
    red: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by check: where CI has failed it since
    lags: tuple[Lag, ...] = ()
    todo_label: str = ""
