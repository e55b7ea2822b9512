"""People's answers to attention items. Append-only: the latest counts, and the earlier ones stay on record."""

from datetime import datetime

from sqlalchemy import Engine, select

from ci_resolver.domain.approvals import Answer
from ci_resolver.domain.errors import InputError
from ci_resolver.domain.policy import Trigger
from ci_resolver.domain.resolution import AttentionItem
from ci_resolver.ledger.codec import column, decode, encode
from ci_resolver.ledger.database import transaction
from ci_resolver.ledger.tables import answers, attention


def find_item(engine: Engine, prefix: str) -> tuple[str, AttentionItem]:
    """With its repository."""
    query = select(attention).where(attention.c.id.startswith(column(prefix), autoescape=True))
    with transaction(engine) as connection:
        found = {row.id: row for row in connection.execute(query)}
    if len(found) != 1 or not prefix:
        how_many = "more than one attention item has" if found else "no attention item has"
        raise InputError("unknown-id", f"{how_many} the id {prefix!r}; see `ci-resolver attention list`")
    (row,) = found.values()
    return row.repository, decode(AttentionItem, row.body)


def asked_by(engine: Engine, item: str) -> list[str]:
    """The resolutions that wait on an item."""
    with transaction(engine) as connection:
        return list(
            connection.scalars(
                select(attention.c.resolution).filter_by(id=item).where(attention.c.trigger != Trigger.CANDIDATE)
            )
        )


def record_answer(engine: Engine, repository: str, answer: Answer) -> None:
    with transaction(engine) as connection:
        connection.execute(answers.insert(), {"repository": repository, "item": answer.item, "body": encode(answer)})


def answers_in_force(engine: Engine, repository: str | None, now: datetime) -> dict[str, Answer]:
    query = select(answers.c.body).order_by(answers.c.position)
    if repository is not None:
        query = query.where(answers.c.repository == column(repository))
    with transaction(engine) as connection:
        latest = {answer.item: answer for answer in (decode(Answer, body) for body in connection.scalars(query))}
    return {item: answer for item, answer in latest.items() if answer.expires is None or answer.expires > now}
