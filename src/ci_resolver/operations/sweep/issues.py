"""What a forge's issues tell a sweep: what is tracked, what has flaked, and what earlier sweeps filed."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from ci_resolver.domain.hosting import Comment, Ticket
from ci_resolver.domain.sweep import LABEL, KnownIssue
from ci_resolver.forges.hosted.marks import keys_in, mark_of, troubles_in
from ci_resolver.forges.hosted.writing import Writer
from ci_resolver.hosts.protocol import Host

_MOST_THREADS = 50


def occasion_at(now: datetime) -> str:
    """Dated, so that a later sweep reopens an issue whose finding has come back."""
    return f"{LABEL}-{now:%Y-%m-%d}"


def known_issues(host: Host, since: datetime, now: datetime) -> Iterator[KnownIssue]:
    tickets = {each.number: each for each in (*host.tickets(), *host.tickets(LABEL, closed_too=True))}
    ours = {n: each for n, each in tickets.items() if keys_in(each.body) and host.is_us(each.author)}
    talked_of = [n for n, each in ours.items() if each.comments][:_MOST_THREADS]
    for number, ticket in tickets.items():
        if number in ours:
            notes = Writer(host, for_real=False).evidence_on(ticket) if number in talked_of else []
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
        flakes=tuple(each for each in troubles_in(ticket.body) if each.is_flake),
        sightings=sum(at >= since and at not in swept for _, at in written),
    )
