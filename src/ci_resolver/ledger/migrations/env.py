"""Alembic's entry point. The caller hands over a connection whose transaction is already open."""

from alembic import context

from ci_resolver.ledger.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
