"""People's answers, read from their own comments and reviews. Our comment is never read: others can edit it."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import takewhile

from ci_resolver.domain.approvals import Answer
from ci_resolver.domain.forge import Comment, PullRequest, User
from ci_resolver.forges.protocol import Forge
from ci_resolver.redaction import sanitised
from ci_resolver.settings.forge import ForgeSettings
from ci_resolver.sources.hosted.mirror import Mirror
from ci_resolver.workspace.patches import patch_of

_COMMAND = re.compile(r"/ci-resolver[ \t]+(approve|reject)[ \t]+`?([0-9a-f]{8,16})`?(?:[ \t]+(.*))?")


class Answers:
    def __init__(self, forge: Forge, pull: PullRequest, settings: ForgeSettings) -> None:
        self._forge, self._pull, self._settings = forge, pull, settings
        self._can_write = cache(forge.can_write)
        self.ignored: list[str] = []

    def given_in(self, comments: Iterable[Comment]) -> dict[str, Answer]:
        """The latest for each item."""
        answers = {}
        for comment in sorted(comments, key=lambda each: each.created):
            who = comment.author.login
            for verb, item, reason in _commands(comment.body):
                if why := self._objection(comment, reason, approves=verb == "approve"):
                    self.ignored.append(f"The answer to {item} by {who} does not count: {why}.")
                else:
                    why = sanitised(reason)[:500]
                    answers[item] = Answer(item, verb == "approve", why, who, comment.created, authenticated=True)
        return answers

    def review_of(self, mirror: Mirror, base: str) -> Answer | None:
        """An approving review of the same content: the head, or a commit with an equal diff before a rebase."""
        git, head = mirror.git, self._pull.head
        for review in self._forge.approvals(self._pull) if self._settings.review_approves else ():
            fork_point = review.commit and git.maybe("merge-base", "--", review.commit, base)
            is_same = fork_point and patch_of(git, fork_point, review.commit)[0] == patch_of(git, base, head)[0]
            if is_same and not self._unfit(review.author) and review.author.login != self._pull.author.login:
                return Answer("", True, "an approving review", review.author.login, review.at, authenticated=True)
        return None

    def _objection(self, comment: Comment, reason: str, *, approves: bool) -> str | None:
        if comment.edited:
            return "the comment was edited, and others can edit it"
        if not reason:
            return "it gives no reason"
        if approves and comment.author.login == self._pull.author.login and not self._settings.author_may_approve:
            return "policy does not let an author approve"
        return self._unfit(comment.author)

    def _unfit(self, user: User) -> str | None:
        if user.is_bot:
            return "that account is a bot"
        if self._forge.is_us(user):
            return "ci-resolver holds that account's token; give it an account of its own, or use `resolve --local`"
        return None if self._can_write(user) else "that account may not write to the repository"


def _commands(body: str) -> Sequence[tuple[str, str, str]]:
    """Only those that open the comment. Further down, one may be quoted or hidden."""
    matches = takewhile(
        bool, (_COMMAND.fullmatch(line.rstrip()) for line in body.strip("\r\n").splitlines() if line.strip())
    )
    return [(match[1], match[2], (match[3] or "").strip()) for match in matches if match]
