"""Judging what we said of a failure by what happened next."""

from collections.abc import Iterable

from ci_resolver.domain.policy import Owner
from ci_resolver.replay.model import Fate, FixedBy, LaterOutcome, Replayed, Standing

_EXCUSES = (Owner.BASE, Owner.FLAKE, Owner.ENVIRONMENT)


def standing_of(owner: Owner, later: LaterOutcome) -> Standing:
    """Only whether it was the Change's is judged. A failure that never went away proves nothing."""
    is_open = later.fate in (Fate.STILL_FAILING, Fate.UNKNOWN) or later.fixed_by is FixedBy.UNCLEAR
    if is_open or owner is Owner.UNKNOWN:
        return Standing.UNKNOWN
    if owner in _EXCUSES:
        return Standing.WRONGLY_EXCUSED if later.fixed_by is FixedBy.CHANGE else Standing.AGREED
    if later.fixed_by is FixedBy.OTHER_FILES:  # a commit can break a file that it never touched
        return Standing.UNKNOWN
    return Standing.AGREED if later.fixed_by is FixedBy.CHANGE else Standing.WRONGLY_BLAMED


def who_fixed(*, edited: bool, base_moved: bool, base_may_explain: bool) -> FixedBy | None:
    """None: nothing differs between the failure and the pass."""
    if not edited:
        return FixedBy.BASE if base_moved else None
    return FixedBy.UNCLEAR if base_moved and base_may_explain else FixedBy.CHANGE


def worst_first(failures: Iterable[Replayed]) -> tuple[Replayed, ...]:
    """Within a standing, fixes that weakened something come first, and then the newest."""

    def rank(each: Replayed) -> tuple[int, bool, float]:
        standing = standing_of(each.said.owner, each.later)
        return list(Standing).index(standing), not each.later.weakened, -each.at.timestamp()

    return tuple(sorted(failures, key=rank))
