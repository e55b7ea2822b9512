"""Reading and appending to the ledger."""

import hashlib
import secrets
import zlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Engine, Row, Table, false, func, select

from ci_resolver.domain.change import Change
from ci_resolver.domain.checks import Plan
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.evidence import Evidence, Purpose
from ci_resolver.domain.fixes import Attempt, Entry, Fix, Proposal, Reevaluation
from ci_resolver.domain.policy import Owner, Trigger
from ci_resolver.domain.resolution import (
    AttentionItem,
    Conclusion,
    Issue,
    Resolution,
    ResolutionSummary,
    State,
    Verdict,
)
from ci_resolver.ledger.answers import answers_in_force
from ci_resolver.ledger.candidates import add_candidate
from ci_resolver.ledger.codec import column, decode, decode_entry, encode, encode_redacted, utc
from ci_resolver.ledger.database import insert_if_new, transaction
from ci_resolver.ledger.incidents import record_incidents
from ci_resolver.ledger.tables import answers, attention, entries, evidence, flakes, logs, resolutions
from ci_resolver.policy.issues import issue_key, trouble_of


def new_id() -> str:
    return secrets.token_hex(6)


class Ledger:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._evidence: dict[str, list[Evidence]] = {}  # append-only, so what was read once stays true

    def begin(self, change: Change, plan: Plan, inputs: str) -> str:
        """Resumes the Change's running resolution if it has these inputs; else supersedes it with a new one."""
        running = (
            (resolutions.c.repository == column(change.repository))
            & (resolutions.c.change == column(change.name))
            & (resolutions.c.state == State.RUNNING)
        )
        with transaction(self.engine) as connection:
            if same := connection.scalar(select(resolutions.c.id).where(running, resolutions.c.inputs == inputs)):
                return str(same)
            connection.execute(resolutions.update().where(running).values(state=State.SUPERSEDED))
            row = {
                "id": new_id(),
                "repository": column(change.repository),
                "change": column(change.name),
                "head": change.head,
                "inputs": inputs,
                "state": State.RUNNING,
                "started": datetime.now(UTC),
                "satisfied": False,
                "subject": encode(change),
                "plan": encode_redacted(plan),
            }
            connection.execute(resolutions.insert(), row)
            return str(row["id"])

    def load(self, resolution: str) -> Resolution:
        known = self._evidence.setdefault(resolution, [])
        with transaction(self.engine) as connection:
            row = connection.execute(select(resolutions).where(resolutions.c.id == resolution)).one()
            known += [decode(Evidence, body) for body in _bodies(connection, evidence, resolution, len(known))]
            in_order = select(entries).filter_by(resolution=resolution).order_by(entries.c.position)
            recorded = [decode_entry(each.kind, each.body) for each in connection.execute(in_order)]
        return Resolution(
            id=row.id,
            state=State(row.state),
            started=utc(row.started),
            change=decode(Change, row.subject),
            plan=decode(Plan, row.plan),
            evidence=tuple(known),
            entries=tuple(recorded),
            inputs=row.inputs,
            fix=decode(Fix, row.fix) if row.fix else None,
            conclusion=decode(Conclusion, row.conclusion) if row.conclusion else None,
        )

    def record_evidence(self, resolution: str, items: Sequence[tuple[Evidence, bytes]]) -> None:
        """Each with its log. One that is reused keeps the log that it had."""
        with transaction(self.engine) as connection:
            for item, log in items:
                run = item.run
                _append(
                    connection,
                    evidence,
                    resolution,
                    id=item.id,
                    check_name=column(run.check),
                    side=run.side,
                    required=run.purpose is Purpose.REQUIRED,
                    retry=run.retry,
                    reused=item.reused,
                    at=item.at,
                    inputs=item.inputs.digest,
                    outcome=item.outcome,
                    log=_log_of(connection, evidence, item.id) if item.reused else _store_log(connection, log),
                    body=encode(item),
                )

    def record_entry(self, resolution: Resolution, entry: Entry, log: bytes = b"") -> None:
        with transaction(self.engine) as connection:
            _append_entry(connection, resolution.id, entry, log)
            if isinstance(entry, Proposal) and entry.candidate:
                add_candidate(connection, resolution.change.repository, entry.candidate, entry.author)

    def record_fix(self, resolution: str, fix: Fix) -> None:
        with transaction(self.engine) as connection:
            connection.execute(resolutions.update().where(resolutions.c.id == resolution).values(fix=encode(fix)))

    def finish(self, resolution: Resolution, conclusion: Conclusion, again: Reevaluation | None = None) -> None:
        """Its attention items take the place of the Change's earlier ones."""
        place = {"repository": column(resolution.change.repository), "change": column(resolution.change.name)}
        with transaction(self.engine) as connection:
            # After an answer, what was answered stays there to be answered otherwise.
            answered = attention.c.id.in_(select(answers.c.item)) if again else false()
            kept = answered | (attention.c.trigger == Trigger.CANDIDATE)  # a candidate outlives its Change
            connection.execute(attention.delete().filter_by(**place).where(~kept))
            for item in conclusion.attention:
                row = {
                    "id": item.id,
                    "resolution": resolution.id,
                    "trigger": item.trigger,
                    "body": encode(item),
                    **place,
                }
                insert_if_new(connection, attention, row)
            for failure in (each for each in conclusion.failures if each.owner is Owner.FLAKE):
                seen = {"repository": place["repository"], "key": issue_key(failure), "seen_in": failure.seen_in}
                insert_if_new(
                    connection,
                    flakes,
                    {**seen, "at": resolution.started, "body": encode(trouble_of(resolution.change, failure))},
                )
            if again:
                _append_entry(connection, resolution.id, again, b"")
            connection.execute(
                resolutions.update()
                .where(resolutions.c.id == resolution.id)
                .values(
                    state=State.FINISHED,
                    verdict=conclusion.verdict,
                    satisfied=conclusion.gate.satisfied,
                    conclusion=encode(conclusion),
                )
            )

    def forget_attention(self, resolution: str) -> None:
        with transaction(self.engine) as connection:
            connection.execute(attention.delete().filter_by(resolution=resolution))

    def file_issues(self, resolution: Resolution, wanted: Sequence[Issue]) -> tuple[Issue, ...]:
        return record_incidents(self.engine, resolution, wanted)

    def runs_on(self, repository: str, inputs: str) -> list[Evidence]:
        """The newest first."""
        query = (
            select(evidence.c.body)
            .join(resolutions)
            .where(resolutions.c.repository == column(repository), evidence.c.inputs == inputs, ~evidence.c.reused)
            .order_by(evidence.c.at.desc())
        )
        with transaction(self.engine) as connection:
            return [decode(Evidence, body) for body in connection.scalars(query)]

    def attempts_in(self, names: Sequence[str]) -> list[Attempt]:
        query = select(resolutions.c.conclusion).where(
            resolutions.c.id.in_(names), resolutions.c.conclusion.is_not(None)
        )
        with transaction(self.engine) as connection:
            ends = [decode(Conclusion, body) for body in connection.scalars(query.order_by(resolutions.c.started))]
        return [attempt for end in ends for attempt in end.attempts if not attempt.reused]

    def running(self, repository: str, change: str) -> Resolution | None:
        query = select(resolutions.c.id).filter_by(repository=column(repository), change=column(change))
        with transaction(self.engine) as connection:
            found = connection.scalar(query.where(resolutions.c.state == State.RUNNING))
        return self.load(found) if found else None

    def supersede(self, resolution: str) -> None:
        with transaction(self.engine) as connection:
            connection.execute(resolutions.update().filter_by(id=resolution).values(state=State.SUPERSEDED))

    def history(self, repository: str | None, limit: int) -> list[ResolutionSummary]:
        light = [field for field in resolutions.c if field.name not in ("subject", "plan", "fix", "conclusion")]
        query = select(*light).order_by(resolutions.c.started.desc()).limit(limit)
        if repository is not None:
            query = query.where(resolutions.c.repository == column(repository))
        with transaction(self.engine) as connection:
            return [_summary(row) for row in connection.execute(query)]

    def open_attention(self, repository: str | None) -> list[tuple[str, AttentionItem]]:
        """Each with the name of its Change."""
        query = select(attention).order_by(attention.c.change, attention.c.id)
        if repository is not None:
            query = query.where(attention.c.repository == column(repository))
        answered = answers_in_force(self.engine, repository, datetime.now(UTC))
        with transaction(self.engine) as connection:
            rows = [row for row in connection.execute(query) if row.id not in answered]
        return [(row.change, decode(AttentionItem, row.body)) for row in rows]

    def find(self, prefix: str) -> str:
        return self._only_match(prefix, "resolution", resolutions)[1]

    def log(self, prefix: str) -> bytes:
        """Of a run, or of an attempt."""
        table, found = self._only_match(prefix, "evidence", evidence, entries)
        with transaction(self.engine) as connection:
            query = select(logs.c.zlib).filter_by(digest=_log_of(connection, table, found))
            return zlib.decompress(connection.execute(query).scalar_one())

    def _only_match(self, prefix: str, noun: str, *tables: Table) -> tuple[Table, str]:
        with transaction(self.engine) as connection:
            found = [
                (table, str(name))
                for table in tables
                for name in connection.scalars(
                    select(table.c.id).distinct().where(table.c.id.startswith(column(prefix), autoescape=True)).limit(2)
                )
            ]
        if not found:
            raise InputError("unknown-id", f"no {noun} has the id {prefix}; see `ci-resolver history`")
        if len(found) > 1:
            raise InputError("unknown-id", f"more than one {noun} has an id that starts with {prefix!r}")
        return found[0]


def _bodies(connection: Connection, table: Table, resolution: str, start: int = 0) -> Sequence[str]:
    query = select(table.c.body).where(table.c.resolution == resolution, table.c.position >= start)
    return connection.scalars(query.order_by(table.c.position)).all()


def _append(connection: Connection, table: Table, resolution: str, **values: object) -> None:
    position = connection.scalar(select(func.count()).select_from(table).where(table.c.resolution == resolution))
    connection.execute(table.insert(), {"resolution": resolution, "position": position, **values})


def _append_entry(connection: Connection, resolution: str, entry: Entry, log: bytes) -> None:
    _append(
        connection,
        entries,
        resolution,
        id=entry.id,
        kind=type(entry).__name__,
        by_agent=isinstance(entry, Proposal) and bool(entry.traces),
        log=_log_of(connection, entries, entry.id) if entry.reused else _store_log(connection, log),
        body=encode(entry),
    )


def _store_log(connection: Connection, log: bytes) -> str:
    name = hashlib.sha256(log).hexdigest()
    insert_if_new(connection, logs, {"digest": name, "zlib": zlib.compress(log)})
    return name


def _log_of(connection: Connection, table: Table, name: str) -> str:
    return str(connection.scalar(select(table.c.log).filter_by(id=name).limit(1)))


def _summary(row: Row[Any]) -> ResolutionSummary:
    verdict = Verdict(row.verdict) if row.verdict else None
    return ResolutionSummary(
        row.id, State(row.state), utc(row.started), row.repository, row.change, row.head, verdict, row.satisfied
    )
