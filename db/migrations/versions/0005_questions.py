"""Check questions."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    to_a_pair = sa.ForeignKey("pairs.id", ondelete="CASCADE")
    op.create_table("questions", sa.Column("pair_id", sa.Integer, to_a_pair, primary_key=True))
