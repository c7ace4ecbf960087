"""Pairs, their label history, and jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(kind: type[sa.Text | sa.JSON | sa.Float], *names: str) -> list[sa.Column[object]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "pairs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        *_required(sa.Text, "first", "second", "split"),
        *_required(sa.JSON, "extra"),
        sa.Column("current_id", sa.Integer, index=True),
    )
    op.create_table(
        "label_events",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("pair_id", sa.Integer, sa.ForeignKey("pairs.id"), nullable=False, index=True),
        *_required(sa.Text, "action", "actor", "recorded_at"),
        sa.Column("replaces_id", sa.Integer),
        sa.Column("connective", sa.Text, index=True),
        *_required(sa.JSON, "also_fits", "definitions"),
        *_required(sa.Text, "note", "annotator", "labelled_at", "origin", "typed"),
        *_required(sa.Text, "model", "model_said"),
        sa.Column("model_probability", sa.Double),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("state", sa.Text, nullable=False, index=True),
        *_required(sa.Text, "kind", "started_at", "stage", "outcome_en", "outcome_ja"),
        *_required(sa.JSON, "options", "losses"),
        *_required(sa.Double, "process_started", "progress"),
        sa.Column("pid", sa.Integer, nullable=False),
        sa.Column("finished_at", sa.Text),
        sa.Column("version", sa.Text),
    )
