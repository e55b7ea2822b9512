"""Receiving a delivery: it is stored before it is acknowledged."""

import asyncio
import hashlib
import json
import logging
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import parse_qs

from sqlalchemy import Engine

from ci_resolver.domain.digests import digest
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.forge import ForgeKind
from ci_resolver.domain.tasks import Delivery
from ci_resolver.ledger.tasks import receive
from ci_resolver.server.turns import ServiceScope
from ci_resolver.server.webhooks.events import hints_in, project_of
from ci_resolver.server.webhooks.signatures import is_genuine

_ID_HEADERS = ("x-gitea-delivery", "x-github-delivery", "idempotency-key", "webhook-id", "x-gitlab-event-uuid")
_GATHER_SECONDS = 0.015
_READ_AT_ONCE = 1 << 20

log = logging.getLogger(__name__)


@dataclass
class Intake:
    engine: Engine
    scope: ServiceScope
    secret: str
    wake: Callable[[], None]
    _unstored: list[Delivery] = field(default_factory=list)
    _storing: asyncio.Task[set[str]] | None = None  # will take all of `_unstored`
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def take(self, kind: ForgeKind, headers: Mapping[str, str], body: bytes) -> str:
        """What became of it. One that we have no use for is no error: a forge would switch the hook off."""
        read = partial(self._read, kind, headers, body)
        delivery = read() if len(body) < _READ_AT_ONCE else await asyncio.to_thread(read)
        if isinstance(delivery, str):
            return delivery
        self._unstored.append(delivery)
        self._storing = self._storing or asyncio.create_task(self._store())
        return "stored" if delivery.id in await asyncio.shield(self._storing) else "duplicate"

    async def _store(self) -> set[str]:
        """All that arrive at about the same time share one commit."""
        async with self._one_at_a_time:
            await asyncio.sleep(_GATHER_SECONDS)
            batch, self._unstored, self._storing = self._unstored, [], None
            return await asyncio.to_thread(self._commit, batch)

    def _commit(self, batch: list[Delivery]) -> set[str]:
        new = receive(self.engine, batch)
        self.wake()
        for (repository, event), count in Counter((each.repository, each.event) for each in batch).items():
            log.info("Deliveries stored", extra={"fields": {"repository": repository, "event": event, "count": count}})
        return new

    def _read(self, kind: ForgeKind, headers: Mapping[str, str], body: bytes) -> Delivery | str:
        if not is_genuine(kind, self.secret, headers, body, time.time()):
            why = "its signature is missing or wrong" if self.secret else "CI_RESOLVER_WEBHOOK_SECRET is not set"
            raise InputError("bad-signature", f"the delivery was refused: {why}")
        payload, event = _payload(body), headers.get(f"x-{kind}-event", "")
        project = project_of(kind, payload).lower()
        listed = (each for each in self.scope.repositories if (each.kind, each.project.lower()) == (kind, project))
        if (address := next(listed, None)) is None:
            return "not-listed"
        if not (hints := hints_in(kind, event, payload, self.scope.settings.forge.status)):
            return "ignored"
        # Headers are not signed, so an id alone must not be able to hide another delivery.
        name = digest([headers.get(each) for each in _ID_HEADERS], event, hashlib.sha256(body).hexdigest(), length=32)
        return Delivery(name, address.repository, event, tuple(hints))


def _payload(body: bytes) -> object:
    try:
        return json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
    except (ValueError, KeyError, RecursionError) as error:
        raise InputError("bad-payload", "the delivery is not JSON") from error
