"""Whether the versions that differ between two lock files had to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Need:
    by: str | None  # None: the project itself
    name: str
    allows: Callable[[str], bool] | None = None  # None: the lock file records no range

    def may_exclude(self, version: str) -> bool:
        return self.allows is None or not self.allows(version)


@dataclass(frozen=True)
class Lock:
    # By a package's name and the place where it is installed. The project's own packages are left out.
    versions: Mapping[tuple[str, str], set[str]]
    needs: Sequence[Need]


@dataclass(frozen=True)
class _Move:
    name: str
    old: str
    new: str


def unforced_move(before: Lock, after: Lock) -> str | None:
    moves = [
        _Move(slot[0], old, max(gained))
        for slot, versions in before.versions.items()
        if (gained := after.versions.get(slot, set()) - versions)
        for old in sorted(versions - after.versions[slot])
    ]
    known = {(name, version) for (name, _), versions in before.versions.items() for version in versions}
    arrived = {(name, version) for (name, _), versions in after.versions.items() for version in versions} - known
    added = {name for name, _ in arrived} - {move.name for move in moves}
    settled: list[_Move] = []
    while forced := [move for move in moves if _is_forced(move, added, settled, before, after)]:
        settled += forced
        moves = [move for move in moves if move not in forced]
    return next((f"{move.name} from {move.old} to {move.new}" for move in moves), None)


def _is_forced(move: _Move, added: set[str], settled: Sequence[_Move], before: Lock, after: Lock) -> bool:
    """The project, a new package or one that had to move rules out its old version, or that version rules one out."""
    askers = {None, *added, *(other.name for other in settled)}
    if any(need.name == move.name and need.by in askers and need.may_exclude(move.old) for need in after.needs):
        return True
    held = [need for need in before.needs if need.by == move.name]
    return any(need.name == other.name and need.may_exclude(other.new) for need in held for other in settled)
