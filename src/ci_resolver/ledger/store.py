"""Reading and appending to the ledger."""

import hashlib
import secrets
import zlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Engine, Row, Table, func, select

from ci_resolver.domain.approvals import History
from ci_resolver.domain.change import Change
from ci_resolver.domain.checks import Plan
from ci_resolver.domain.diagnosis import Outcome
from ci_resolver.domain.digests import digest
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.evidence import Evidence, Side
from ci_resolver.domain.fixes import Fix, Proposal
from ci_resolver.domain.resolution import (
    AttentionItem,
    Conclusion,
    Issue,
    Owner,
    Resolution,
    ResolutionSummary,
    State,
    Verdict,
)
from ci_resolver.ledger.answers import answers_in_force
from ci_resolver.ledger.codec import column, decode, encode, encode_redacted
from ci_resolver.ledger.database import transaction
from ci_resolver.ledger.tables import attention, evidence, issues, logs, proposals, resolutions


def new_id() -> str:
    return secrets.token_hex(6)


class Ledger:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._evidence: dict[str, list[Evidence]] = {}  # append-only, so what was read once stays true

    def begin(self, change: Change, plan: Plan, inputs: str) -> str:
        """Resumes the Change's running resolution if it has these inputs; else supersedes it with a new one."""
        running = (
            (resolutions.c.repository == column(change.repository))
            & (resolutions.c.change == column(change.name))
            & (resolutions.c.state == State.RUNNING)
        )
        with transaction(self._engine) as connection:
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
        with transaction(self._engine) as connection:
            row = connection.execute(select(resolutions).where(resolutions.c.id == resolution)).one()
            known += [decode(Evidence, body) for body in _bodies(connection, evidence, resolution, len(known))]
            proposed = [decode(Proposal, body) for body in _bodies(connection, proposals, resolution)]
        return Resolution(
            id=row.id,
            state=State(row.state),
            started=_utc(row.started),
            change=decode(Change, row.subject),
            plan=decode(Plan, row.plan),
            evidence=tuple(known),
            proposals=tuple(proposed),
            fix=decode(Fix, row.fix) if row.fix else None,
            conclusion=decode(Conclusion, row.conclusion) if row.conclusion else None,
        )

    def record_evidence(self, resolution: str, item: Evidence, log: bytes, reused: Sequence[Evidence] = ()) -> None:
        log_digest = hashlib.sha256(log).hexdigest()
        with transaction(self._engine) as connection:
            if not connection.scalar(select(logs.c.digest).where(logs.c.digest == log_digest)):
                connection.execute(logs.insert(), {"digest": log_digest, "zlib": zlib.compress(log)})
            _append_evidence(connection, resolution, item, log_digest)
            for earlier in reused:
                its_log = connection.scalar(select(evidence.c.log).where(evidence.c.id == earlier.id).limit(1))
                _append_evidence(connection, resolution, replace(earlier, reused=True), str(its_log))

    def record_proposal(self, resolution: str, proposal: Proposal) -> None:
        with transaction(self._engine) as connection:
            _append(connection, proposals, resolution, body=encode(proposal))

    def record_fix(self, resolution: str, fix: Fix) -> None:
        with transaction(self._engine) as connection:
            connection.execute(resolutions.update().where(resolutions.c.id == resolution).values(fix=encode(fix)))

    def finish(self, resolution: Resolution, conclusion: Conclusion) -> None:
        """Its attention items take the place of the Change's earlier ones."""
        place = {"repository": column(resolution.change.repository), "change": column(resolution.change.name)}
        with transaction(self._engine) as connection:
            connection.execute(attention.delete().filter_by(**place))
            for item in {item.id: item for item in conclusion.attention}.values():
                row = {"id": item.id, "resolution": resolution.id, "body": encode(item), **place}
                connection.execute(attention.insert(), row)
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

    def file_issues(self, resolution: Resolution, wanted: Sequence[Issue]) -> tuple[Issue, ...]:
        repository = column(resolution.change.repository)
        with transaction(self._engine) as connection:
            known = select(issues.c.key, issues.c.opened_by).where(issues.c.repository == repository)
            opened_by = {row.key: row.opened_by for row in connection.execute(known)}
            filed = [replace(issue, id=digest(repository, issue.key, length=8)) for issue in wanted]
            for issue in filed:
                if issue.key not in opened_by:
                    row = {"repository": repository, "key": issue.key, "opened_by": resolution.id}
                    connection.execute(issues.insert(), {**row, "body": encode(issue)})
        return tuple(
            replace(issue, created=opened_by.get(issue.key, resolution.id) == resolution.id) for issue in filed
        )

    def failures_on(self, change: Change, inputs: str) -> list[Evidence]:
        """Runs at a head of this repository that had these inputs and failed, the newest first."""
        query = (
            select(evidence.c.body)
            .join(resolutions)
            .where(resolutions.c.repository == column(change.repository), evidence.c.inputs == inputs)
            .where(evidence.c.side == Side.HEAD, evidence.c.outcome == Outcome.FAILED)
            .order_by(resolutions.c.started.desc(), evidence.c.position)
        )
        with transaction(self._engine) as connection:
            return [decode(Evidence, body) for body in connection.scalars(query)]

    def history(self, repository: str | None, limit: int) -> list[ResolutionSummary]:
        light = [field for field in resolutions.c if field.name not in ("subject", "plan", "fix", "conclusion")]
        query = select(*light).order_by(resolutions.c.started.desc()).limit(limit)
        if repository is not None:
            query = query.where(resolutions.c.repository == column(repository))
        with transaction(self._engine) as connection:
            return [_summary(row) for row in connection.execute(query)]

    def open_attention(self, repository: str | None) -> list[tuple[str, AttentionItem]]:
        """Each with the name of its Change."""
        query = select(attention).order_by(attention.c.change, attention.c.id)
        if repository is not None:
            query = query.where(attention.c.repository == column(repository))
        answered = answers_in_force(self._engine, repository, datetime.now(UTC))
        with transaction(self._engine) as connection:
            rows = [row for row in connection.execute(query) if row.id not in answered]
        return [(row.change, decode(AttentionItem, row.body)) for row in rows]

    def history_of(self, change: Change) -> History:
        query = select(resolutions.c.conclusion).filter_by(
            repository=column(change.repository), change=column(change.name), satisfied=False, state=State.FINISHED
        )
        with transaction(self._engine) as connection:
            ends = [decode(Conclusion, body) for body in connection.scalars(query)]
        red = [
            failure
            for end in ends
            for failure in end.failures
            if failure.blocking and failure.owner is not Owner.ENVIRONMENT
        ]
        tests: dict[str, dict[str, None]] = {}
        for failure in red:
            if failure.symptom.test:
                tests.setdefault(failure.check, {})[failure.symptom.test] = None
        return History(
            answers_in_force(self._engine, change.repository, datetime.now(UTC)),
            {check: tuple(names) for check, names in tests.items()},
            frozenset(
                frame.path for failure in red for frame in (failure.symptom.location, *failure.symptom.frames) if frame
            ),
        )

    def find(self, prefix: str) -> str:
        return self._only_match(resolutions, prefix, "resolution")

    def log(self, prefix: str) -> bytes:
        found = self._only_match(evidence, prefix, "evidence")
        with transaction(self._engine) as connection:
            query = select(logs.c.zlib).join(evidence).where(evidence.c.id == found).limit(1)
            return zlib.decompress(connection.execute(query).scalar_one())

    def _only_match(self, table: Table, prefix: str, noun: str) -> str:
        query = select(table.c.id).distinct().where(table.c.id.startswith(column(prefix), autoescape=True)).limit(2)
        with transaction(self._engine) as connection:
            found = connection.scalars(query).all()
        if not found:
            raise InputError("unknown-id", f"no {noun} has the id {prefix}; see `ci-resolver history`")
        if len(found) > 1:
            raise InputError("unknown-id", f"more than one {noun} has an id that starts with {prefix!r}")
        return str(found[0])


def _bodies(connection: Connection, table: Table, resolution: str, start: int = 0) -> Sequence[str]:
    query = select(table.c.body).where(table.c.resolution == resolution, table.c.position >= start)
    return connection.scalars(query.order_by(table.c.position)).all()


def _append(connection: Connection, table: Table, resolution: str, **values: str) -> None:
    position = connection.scalar(select(func.count()).select_from(table).where(table.c.resolution == resolution))
    connection.execute(table.insert(), {"resolution": resolution, "position": position, **values})


def _append_evidence(connection: Connection, resolution: str, item: Evidence, log: str) -> None:
    columns = {"id": item.id, "side": item.run.side, "inputs": item.inputs, "outcome": item.outcome}
    _append(connection, evidence, resolution, log=log, body=encode(item), **columns)


def _summary(row: Row[Any]) -> ResolutionSummary:
    verdict = Verdict(row.verdict) if row.verdict else None
    return ResolutionSummary(
        row.id, State(row.state), _utc(row.started), row.repository, row.change, row.head, verdict, row.satisfied
    )


def _utc(moment: datetime) -> datetime:
    """SQLite keeps no time zone."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
