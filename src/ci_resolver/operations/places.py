"""The repository that a command is about: on a forge, or only here."""

import os
from dataclasses import dataclass
from pathlib import Path

from ci_resolver.domain.errors import InputError
from ci_resolver.domain.hosting import Address
from ci_resolver.hosts.finding import address_of, connect, has_token
from ci_resolver.hosts.protocol import Host
from ci_resolver.operations.pull_requests import clone_of, remotes_of
from ci_resolver.workspace.checkout import Checkout


@dataclass(frozen=True)
class Hosted:
    host: Host
    address: Address  # it may name a run too
    nearby: Checkout | None  # a clone of it


def find_place(folder: Path, url: str | None, *, local: bool = False, publish: bool = False) -> Hosted | Checkout:
    """Without a URL, the checkout's forge if there is a token for it."""
    if local and (url or publish):
        raise InputError("usage", "--local goes with neither a URL nor --publish")
    if url:
        address = address_of(url, os.environ)
        return Hosted(connect(address, os.environ), address, clone_of(address, folder, os.environ))
    checkout = Checkout.containing(folder)
    for address in () if local else remotes_of(checkout, os.environ):
        if has_token(address, os.environ):
            return Hosted(connect(address, os.environ), address, checkout)
    if publish:
        raise InputError("no-forge", "--publish needs a forge: give the repository's URL, or set its token")
    return checkout


def repositories_at(folder: Path) -> list[str] | None:
    """The names under which the ledger knows this checkout. Outside a repository, all are meant."""
    try:
        checkout = Checkout.containing(folder)
    except InputError:
        return None
    return [str(checkout.root), *(address.repository for address in remotes_of(checkout, os.environ))]
