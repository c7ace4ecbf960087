"""Tokens for programs, and the corrections of a demo's visitors."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def upgrade() -> None:
    to_an_account = sa.ForeignKey("users.name", ondelete="CASCADE")
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("account", sa.Text, to_an_account, nullable=False),
        *_texts("secret_hash", "note", "made_by", "made_at"),
    )
    op.create_table(
        "suggestions",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("also_fits", sa.JSON, nullable=False),
        *_texts("visitor", "pair_key", "first", "second", "connective", "note", "made_at"),
    )
