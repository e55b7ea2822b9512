"""Writing to a forge once, however often we are killed, or its answer gets lost."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

from ci_resolver.domain.hosting import Comment, PullRequest, Status, Ticket
from ci_resolver.domain.resolution import Issue, Write
from ci_resolver.forges.hosted.marks import mark_of, marked
from ci_resolver.hosts.protocol import Host, UncertainWriteError

T = TypeVar("T")
_TRIES = 5
_LONGEST_TITLE = 200


def _looking_first(write: Callable[[], T]) -> T:
    """`write` looks for what it would make, so after a lost answer it is simply called again."""
    for _ in range(_TRIES - 1):
        with suppress(UncertainWriteError):
            return write()
    return write()


@dataclass(frozen=True)
class Writer:
    host: Host
    for_real: bool  # else it only says what it would write
    writes: list[Write] = field(default_factory=list)

    def issue(self, issue: Issue, occasion: str) -> Issue:
        """Opens it, or adds this occasion's evidence to the one that is open."""
        return _looking_first(lambda: self._issue(issue, occasion))

    def comment(self, pull: PullRequest, body: str, *, only_to_update: bool) -> str:
        """Our one comment. Returns its URL."""
        return _looking_first(lambda: self._comment(pull, marked(body, "report"), only_to_update))

    def label(self, on: PullRequest | Ticket, label: str) -> None:
        _looking_first(lambda: self._write(Write("label", on.url, label), lambda: self.host.add_labels(on, [label])))

    def status(self, commit: str, name: str, status: Status, description: str, url: str) -> None:
        what = Write("status", commit, f"{name}: {status}, {description}")
        _looking_first(lambda: self._write(what, lambda: self.host.set_status(commit, name, status, description, url)))

    def _issue(self, issue: Issue, occasion: str) -> Issue:
        ticket = next((t for t in reversed(self.host.tickets()) if self._is_ours(t, "issue", issue.key)), None)
        if ticket is None:
            # GitLab pings those whom a title names.
            title = " ".join(issue.title.replace("@", "＠").split())[:_LONGEST_TITLE]
            body = marked(issue.body, "issue", issue.key, occasion)
            made = self._write(Write("issue", title, body), lambda: self.host.open_ticket(title, body, issue.labels))
            return replace(issue, id=str(made.number), url=made.url, created=True) if made else issue
        opened_now = occasion in mark_of(ticket.body)
        if not opened_now and not self._ours(self.host.comments(ticket), "evidence", occasion):
            body = marked(f"Seen again.\n\n{issue.body}", "evidence", occasion)
            self._write(Write("issue-comment", ticket.url, body), lambda: self.host.add_comment(ticket, body))
        return replace(issue, id=str(ticket.number), url=ticket.url, created=opened_now)

    def _comment(self, pull: PullRequest, body: str, only_to_update: bool) -> str:
        old = self._ours(self.host.comments(pull), "report") if self.for_real else None
        what = Write("comment", pull.url, body)
        if old:
            if old.body.split() != body.split():
                self._write(what, lambda: self.host.edit_comment(pull, old, body))
            return old.url
        made = None if only_to_update else self._write(what, lambda: self.host.add_comment(pull, body))
        return made.url if made else ""

    def _ours(self, comments: Sequence[Comment], *words: str) -> Comment | None:
        return next((comment for comment in comments if self._is_ours(comment, *words)), None)

    def _is_ours(self, written: Comment | Ticket, *words: str) -> bool:
        return mark_of(written.body)[: len(words)] == list(words) and self.host.is_us(written.author)

    def _write(self, what: Write, write: Callable[[], T]) -> T | None:
        made = write() if self.for_real else None
        self.writes.append(replace(what, done=self.for_real))
        return made
