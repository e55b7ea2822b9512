"""What a forge's issues tell a sweep: what is tracked, what has flaked, and what earlier sweeps filed."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from ci_resolver.domain.forge import Comment, Ticket
from ci_resolver.domain.sweep import LABEL, KnownIssue
from ci_resolver.forges.protocol import Forge
from ci_resolver.sources.hosted.marks import failures_marked_in, keys_in, mark_of
from ci_resolver.sources.hosted.writing import Writer

_MOST_THREADS = 50


def occasion_at(now: datetime) -> str:
    """Dated, so that a later sweep reopens an issue whose finding has come back."""
    return f"{LABEL}-{now:%Y-%m-%d}"


def known_issues(forge: Forge, since: datetime, now: datetime) -> Iterator[KnownIssue]:
    tickets = {each.number: each for each in (*forge.tickets(), *forge.tickets(LABEL, closed_too=True))}
    ours = {n: each for n, each in tickets.items() if keys_in(each.body) and forge.is_us(each.author)}
    talked_of = [n for n, each in ours.items() if each.comments][:_MOST_THREADS]
    for number, ticket in tickets.items():
        if number in ours:
            notes = Writer(forge, for_real=False).evidence_on(ticket) if number in talked_of else []
            yield _ours(ticket, notes, since, now)
        else:
            yield KnownIssue(str(number), (), f"{ticket.title}\n{ticket.body}", ticket.url, ticket.is_open)


def _ours(ticket: Ticket, notes: Sequence[Comment], since: datetime, now: datetime) -> KnownIssue:
    written = [(ticket.body, ticket.created or now), *((each.body, each.created) for each in notes)]
    swept = [at for body, at in written if any(word.startswith(f"{LABEL}-") for word in mark_of(body))]
    return KnownIssue(
        str(ticket.number),
        tuple(sorted(keys_in(ticket.body))),
        url=ticket.url,
        is_open=ticket.is_open,
        swept_at=max(swept, default=None),
        flakes=tuple(each for each in failures_marked_in(ticket.body) if each.is_flake),
        sightings=sum(at >= since and at not in swept for _, at in written),
    )
