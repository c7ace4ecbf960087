"""Every job's options have all their keys, its stage is one of today's, and a step is an event."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_KEPT_STAGES = ("starting", "loading", "mining", "packing", "pretraining", "comparing")
_RENAMED_STAGES = {"reading": "encoding", "encoding": "encoding", "learning": "tokenizing"}


def upgrade() -> None:
    op.alter_column("repeats", "step_id", new_column_name="event_id")
    jobs = sa.table("jobs", *map(sa.column, ("id", "kind", "stage")), sa.column("options", sa.JSON))
    connection = op.get_bind()
    for number, kind, stage, stored in connection.execute(jobs.select()).all():
        options = {"run": None, "displaced": None, "not_leading": []} | stored
        if kind == "retrain":
            last_event = options.pop("last_step", 0)
            options = {"named": True, "stand_in": False, "last_event": last_event} | options
        stage = stage if stage in _KEPT_STAGES else _RENAMED_STAGES.get(stage, "training")
        connection.execute(
            jobs.update().where(jobs.c.id == number).values(options=options, stage=stage)
        )
