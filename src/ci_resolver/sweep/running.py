"""Sweeping the default branch's recent CI. It reruns nothing, and runs none of the repository's code."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ci_resolver.domain.digests import digest
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.sweep import Coverage, Gathered, Sweep
from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.ledger.locks import lock_on
from ci_resolver.ledger.store import Ledger
from ci_resolver.ledger.sweeping import latest_sweeps, save_sweep
from ci_resolver.sources.hosted.writing import Writer
from ci_resolver.sources.places import Hosted, find_place
from ci_resolver.sweep.findings import assess
from ci_resolver.sweep.findings.coverage_reports import read_coverage
from ci_resolver.sweep.hosted import gather_hosted
from ci_resolver.sweep.issues import occasion_at
from ci_resolver.sweep.local import gather_local
from ci_resolver.workspace.checkout import Checkout

_USUAL_REPORTS = ("coverage.xml", "lcov.info", "coverage/lcov.info", "coverage/cobertura-coverage.xml")
_LARGEST_REPORT = 128 << 20


def sweep(
    folder: Path,
    url: str | None = None,
    *,
    local: bool = False,
    days: int = 7,
    publish: bool = False,
    coverage: Sequence[Path] = (),
    progress: Callable[[str], None] = lambda _: None,
) -> Sweep:
    given = [_read(path, str(path)) for path in coverage]
    place = find_place(folder, url, local=local, publish=publish)
    if isinstance(place, Hosted):
        return sweep_hosted(place, days=days, publish=publish, coverage=given, progress=progress)
    return _sweep_local(place, days, given)


def sweep_hosted(
    place: Hosted,
    *,
    days: int = 7,
    publish: bool = False,
    coverage: Sequence[Coverage] = (),
    progress: Callable[[str], None] = lambda _: None,
) -> Sweep:
    home = state_home()
    with lock_on(home, place.address.repository, "(sweep)", progress):
        now = datetime.now(UTC)
        found = assess(_with_coverage(gather_hosted(place, home, now, days, progress), coverage, place.nearby))
        if found.issue:
            found = replace(found, issue=Writer(place.forge, publish).issue(found.issue, occasion_at(now)))
        save_sweep(open_database(home), found)
        return found


def _sweep_local(checkout: Checkout, days: int, coverage: Sequence[Coverage]) -> Sweep:
    """With no forge to hold it, the issue is kept with the sweep, and the next sweep's takes its place."""
    ledger = Ledger(open_database(state_home()))
    found = assess(_with_coverage(gather_local(checkout, ledger, datetime.now(UTC), days), coverage, checkout))
    if found.issue:
        name = digest(found.repository, found.issue.key, length=8)
        is_new = all(each.issue is None or each.issue.id != name for each in latest_sweeps(ledger.engine))
        found = replace(found, issue=replace(found.issue, id=name, created=is_new))
    save_sweep(ledger.engine, found)
    return found


def _with_coverage(seen: Gathered, given: Sequence[Coverage], checkout: Checkout | None) -> Gathered:
    reports, unread = [*seen.coverage, *given], [*seen.unread]
    # One that lies about may be of another commit, so it is the last resort.
    for name in () if reports else _USUAL_REPORTS:
        if checkout and (checkout.root / name).is_file():
            try:
                reports.append(_read(checkout.root / name, name))
                unread.append(f"Coverage is from {name} in the checkout, which does not say what commit it measured.")
            except InputError as error:
                unread.append(error.message)
    return replace(seen, coverage=tuple(reports), unread=tuple(unread))


def _read(path: Path, name: str) -> Coverage:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_REPORT + 1)
    except OSError as error:
        raise InputError("unreadable-report", f"Cannot read the coverage report {name}: {error.strerror}.") from None
    if len(data) > _LARGEST_REPORT:
        raise InputError("unreadable-report", f"The coverage report {name} is over {_LARGEST_REPORT >> 20} MB.")
    return read_coverage(data, name)
