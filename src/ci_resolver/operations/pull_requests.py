"""Resolving a pull request."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ci_resolver.agents.opinions import opinions_of
from ci_resolver.domain.errors import InputError, OutsideError, SupersededError
from ci_resolver.domain.fixes import Entry, Proposal
from ci_resolver.domain.hosting import Address, PullRequest
from ci_resolver.domain.resolution import Resolution, State
from ci_resolver.forges.hosted.opening import Opened, Options, name_of, open_hosted_forge
from ci_resolver.forges.hosted.shelf import Shelf
from ci_resolver.hosts.finding import address_of, address_of_remote, connect, has_token
from ci_resolver.hosts.protocol import Host
from ci_resolver.ledger.database import open_database, state_home
from ci_resolver.ledger.store import Ledger
from ci_resolver.operations.courier import Courier
from ci_resolver.operations.crew import Crew
from ci_resolver.operations.loop import Hands, Loop
from ci_resolver.operations.publishing import Publisher
from ci_resolver.operations.resolve import lock_on
from ci_resolver.policy.attempting import Order
from ci_resolver.policy.work import Work, of_kind
from ci_resolver.settings.schema import Settings
from ci_resolver.workspace.checkout import Checkout

_PUSHES_FOLLOWED = 5


@dataclass(frozen=True)
class Found:
    host: Host
    pull: PullRequest
    nearby: Checkout | None  # a clone of its repository


@dataclass(frozen=True)
class _Shelving:
    crew: Hands
    shelf: Shelf

    def carry_out(self, order: Order, work: Work) -> tuple[Entry, str]:
        entry, transcript = self.crew.carry_out(order, work)
        for commit in entry.commits if isinstance(entry, Proposal) else ():
            self.shelf.keep(commit, work.change.head)
        return entry, transcript

    def has(self, commit: str) -> bool:
        return self.shelf.has(commit)


def at_url(url: str, folder: Path, env: Mapping[str, str] = os.environ) -> Found:
    """That of a run or a job means the pull request that it ran for."""
    address = address_of(url, env)
    host = connect(address, env)
    if address.pull is not None:
        return Found(host, host.pull_request(address.pull), clone_of(address, folder, env))
    if address.run is None and address.job is None:
        raise InputError("bad-url", f"{address.repository} is a repository; give the URL of a pull request")
    commits = {job.commit for job in host.jobs_at(address)}
    pull = next((each for each in host.open_pull_requests() if each.head in commits), None)
    if pull is None:
        raise InputError("no-pull-request", "that run is not for the head of an open pull request")
    return Found(host, pull, clone_of(address, folder, env))


def of_branch(folder: Path, env: Mapping[str, str] = os.environ) -> Found | str | None:
    """The checkout's pull request if its CI speaks for the checkout; else why not; None without a token."""
    checkout = Checkout.containing(folder)
    remotes = [address for address in remotes_of(checkout, env) if has_token(address, env)]
    if not remotes or checkout.branch is None:
        return None
    branch = (checkout.git.maybe("config", f"branch.{checkout.branch}.merge") or "").removeprefix("refs/heads/")
    try:
        pulls = [
            (host, pull)
            for host in (connect(address, env) for address in remotes)
            for source in remotes
            for name in dict.fromkeys(filter(None, (checkout.branch, branch)))
            for pull in host.open_pull_requests(
                name, None if source == host.address else source.project.rpartition("/")[0]
            )
        ]
    except OutsideError as error:
        return f"No pull request was read: {error.message}."
    head = checkout.snapshot()
    if same := next(((host, pull) for host, pull in pulls if pull.head == head), None):
        return Found(*same, checkout)
    return f"The checkout differs from {pulls[0][1].url}, so its CI was not read." if pulls else None


def remotes_of(checkout: Checkout, env: Mapping[str, str]) -> list[Address]:
    names = sorted(checkout.git.text("remote").split(), key=lambda name: (name != "upstream", name != "origin"))
    addresses = (address_of_remote(checkout.git.maybe("config", f"remote.{name}.url") or "", env) for name in names)
    return list(dict.fromkeys(filter(None, addresses)))


def clone_of(address: Address, folder: Path, env: Mapping[str, str]) -> Checkout | None:
    try:
        checkout = Checkout.containing(folder)
    except InputError:
        return None
    return checkout if any(each.repository == address.repository for each in remotes_of(checkout, env)) else None


def resolve_pull(found: Found, options: Options, *, fresh: bool = False) -> Resolution:
    host, pull, home = found.host, found.pull, state_home()
    with lock_on(home, host.address.repository, name_of(pull), options.progress) as had_to_wait:
        ledger = Ledger(open_database(home))
        for number in range(_PUSHES_FOLLOWED):
            pull = host.pull_request(pull.number) if number or had_to_wait else pull
            if not pull.is_open:
                raise InputError(
                    "closed", f"{pull.url} is {'merged' if pull.is_merged else 'closed'}, and is left alone"
                )
            with suppress(SupersededError):
                result = _once(Found(host, pull, found.nearby), ledger, options, fresh)
                if result.state is not State.SUPERSEDED and not uncovered_more(result):
                    return result
            options.progress("The branch has moved; following its new head")
    raise OutsideError("moving", f"{pull.url} was pushed to {_PUSHES_FOLLOWED} times while it was being resolved")


def uncovered_more(result: Resolution) -> bool:
    """A recipe's fix is on the branch, and CI got further with it than before. What it met is the news."""
    last = of_kind(Proposal, result.entries)[-1:]
    runs = [item for each in last for item in result.evidence if item.ci and item.run.commit == each.commit]
    if result.fix or not runs or last[0].by_agent or not result.conclusion:
        return False
    aimed_at = {each.symptom.signature for each in result.conclusion.failures if each.id in last[0].failures}
    return not any(
        each.signature in aimed_at for item in runs for step in item.steps for each in step.diagnosis.symptoms
    )


def _once(found: Found, ledger: Ledger, options: Options, fresh: bool) -> Resolution:
    with open_pull(found, ledger, options, fresh=fresh) as (loop, _):
        return loop.run()


@contextmanager
def open_pull(found: Found, ledger: Ledger, options: Options, *, fresh: bool = False) -> Iterator[tuple[Loop, Opened]]:
    def publisher(settings: Settings) -> Publisher:
        return Publisher(found.host, found.pull, settings.forge, options.publish, ledger)

    with open_hosted_forge(found.host, found.pull, ledger, state_home(), found.nearby, options, publisher) as opened:
        opinions_of(opened.settings.opinions)
        git = opened.forge.mirror.git
        crew = Crew(git, opened.workshop, opened.settings, ledger.log) if options.run else Courier(git, options.patch)
        apply, wait = options.apply and options.publish, opened.wait_seconds
        hands = _Shelving(crew, opened.shelf)
        yield Loop(ledger, opened.forge, hands, apply, options.progress, wait, not fresh, options.patience), opened
