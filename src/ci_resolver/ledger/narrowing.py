"""Ways to ask for only some rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Select, Table, true

from ci_resolver.ledger.codec import column

Query = TypeVar("Query", bound=Select[Any])


@dataclass(frozen=True)
class Window:
    skip: int = 0
    most: int | None = None


WHOLE = Window()


def within(window: Window, query: Query) -> Query:
    return query.offset(window.skip).limit(window.most)


def of_repositories(table: Table, repositories: Sequence[str] | None) -> ColumnElement[bool]:
    """With none named, all are meant."""
    return table.c.repository.in_(list(map(column, repositories))) if repositories else true()


def id_starts_with(table: Table, prefix: str) -> ColumnElement[bool]:
    """Neither database takes an index for LIKE alone. Ids are hexadecimal, so a range holds them all."""
    start = column(prefix)
    return table.c.id.between(start, start + "z") & table.c.id.startswith(start, autoescape=True)
