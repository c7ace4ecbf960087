"""Alembic's entry point. db.database runs it, inside a transaction of its own."""

from alembic import context

from db.schema import Table

context.configure(context.config.attributes["connection"], target_metadata=Table.metadata)
context.run_migrations()
