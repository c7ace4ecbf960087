"""A label for each person, imports that can be undone, the queue, and accounts.

Each pair's current label stays the only one that stands, so every export is as it was.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _give_each_person_a_label()
    _sum_up_the_pairs()
    _add_tables()


def _give_each_person_a_label() -> None:
    for name in "retired_by", "import_id":
        op.add_column("label_events", sa.Column(name, sa.Integer))
    for name in "blind", "adjudicated":
        flag = sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())
        op.add_column("label_events", flag)
    op.execute(
        """UPDATE label_events SET retired_by = COALESCE(
               (SELECT MAX(later.id) FROM label_events AS later
                WHERE later.pair_id = label_events.pair_id AND later.replaces_id = label_events.id),
               id)
           WHERE NOT EXISTS (SELECT 1 FROM pairs WHERE current_id = label_events.id)"""
    )
    op.execute("UPDATE label_events SET origin = '' WHERE connective IS NULL")
    op.drop_column("label_events", "replaces_id")
    op.drop_index("ix_label_events_connective")
    standing = ["annotator", "retired_by", "origin", "adjudicated"]
    op.create_index("ix_label_events_standing", "label_events", standing)


def _sum_up_the_pairs() -> None:
    for name in "import_id", "queue_level":
        op.add_column("pairs", sa.Column(name, sa.Integer))
    for name in "connective", "origin", "agreement":
        op.add_column("pairs", sa.Column(name, sa.Text))
    op.drop_index("ix_pairs_current_id")
    op.execute(
        """UPDATE pairs SET (current_id, connective, origin, queue_level) = (
               SELECT id, connective, origin, CASE origin WHEN 'mined' THEN 0 ELSE 1 END
               FROM label_events WHERE id = pairs.current_id AND connective IS NOT NULL)"""
    )
    op.create_index("ix_pairs_label", "pairs", ["connective", "origin", "split"])
    op.create_index("ix_pairs_queue", "pairs", ["queue_level", "id"])
    is_set = sa.text("agreement IS NOT NULL")
    op.create_index(
        "ix_pairs_agreement",
        "pairs",
        ["agreement", "id"],
        sqlite_where=is_set,
        postgresql_where=is_set,
    )


def _add_tables() -> None:
    def pair_id() -> sa.Column[int]:
        to_a_pair = sa.ForeignKey("pairs.id", ondelete="CASCADE")
        return sa.Column("pair_id", sa.Integer, to_a_pair, primary_key=True)

    op.create_table(
        "imports",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("file", "actor", "imported_at")),
        sa.Column("added", sa.Integer, nullable=False),
    )
    op.create_table(
        "repeats",
        pair_id(),
        *(sa.Column(name, sa.Integer, primary_key=True) for name in ("import_id", "step_id")),
    )
    op.create_table(
        "shortlist",
        pair_id(),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("priority", sa.Double, nullable=False),
        sa.Column("bars", sa.JSON, nullable=False),
    )
    op.create_table(
        "handouts",
        pair_id(),
        sa.Column("annotator", sa.Text, primary_key=True),
        sa.Column("held_until", sa.Double, index=True),
        sa.Column("saw_answers", sa.Boolean, nullable=False),
    )
    op.create_table(
        "users",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("password_hash", sa.Text, nullable=False),
        sa.Column("is_admin", sa.Boolean, nullable=False),
    )
    op.create_table(
        "options",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.JSON, nullable=False),
    )
    op.create_table(
        "counters",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("last", sa.Integer, nullable=False),
    )
    for table in "pairs", "label_events", "imports":
        op.execute(f"INSERT INTO counters SELECT '{table}', COALESCE(MAX(id), 0) FROM {table}")
