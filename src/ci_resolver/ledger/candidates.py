"""Recipes that agents have suggested."""

from sqlalchemy import Connection, Engine, select

from ci_resolver.domain.recipes import Candidate, Recipe
from ci_resolver.ledger.codec import column, decode, encode
from ci_resolver.ledger.database import insert_if_new, transaction
from ci_resolver.ledger.tables import candidates


def add_candidate(connection: Connection, repository: str, recipe: Recipe, author: str) -> None:
    row = {"repository": column(repository), "digest": recipe.digest, "author": column(author), "body": encode(recipe)}
    insert_if_new(connection, candidates, row)


def candidates_of(engine: Engine, repository: str) -> list[Candidate]:
    query = select(candidates).filter_by(repository=column(repository)).order_by(candidates.c.digest)
    with transaction(engine) as connection:
        return [Candidate(decode(Recipe, row.body), row.author, row.verified_by) for row in connection.execute(query)]


def mark_verified(engine: Engine, repository: str, recipe: Recipe, resolution: str) -> None:
    update = candidates.update().filter_by(repository=column(repository), digest=recipe.digest)
    with transaction(engine) as connection:
        connection.execute(update.values(verified_by=resolution))
