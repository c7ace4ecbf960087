"""The sentences and labels once more, without width and case, to search in."""

from collections import defaultdict
from unicodedata import normalize

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_PAIRS_TOGETHER = 5000
_PAIRS = "SELECT id, first, second FROM pairs WHERE id > :after ORDER BY id LIMIT :count"
_STEPS = """SELECT id, pair_id, retired_by, connective, note, annotator FROM label_events
            WHERE pair_id > :after AND pair_id <= :last AND connective IS NOT NULL ORDER BY id"""
_FILL_PAIR = "UPDATE pairs SET searched_text = :text, searched_labels = :labels WHERE id = :id"
_FILL_STEP = "UPDATE label_events SET searched = :text WHERE id = :id"


def upgrade() -> None:
    for table, name in [
        ("pairs", "searched_text"),
        ("pairs", "searched_labels"),
        ("label_events", "searched"),
    ]:
        op.add_column(table, sa.Column(name, sa.Text, nullable=False, server_default=""))
    execute, after = op.get_bind().execute, 0
    while pairs := execute(sa.text(_PAIRS), {"after": after, "count": _PAIRS_TOGETHER}).all():
        steps, standing = [], defaultdict[int, list[str]](list)
        for step in execute(sa.text(_STEPS), {"after": after, "last": pairs[-1].id}):
            text = _folded(step.connective, step.note, step.annotator)
            steps.append({"id": step.id, "text": text})
            if step.retired_by is None:
                standing[step.pair_id].append(text)
        if steps:
            execute(sa.text(_FILL_STEP), steps)
        filled = [
            {"id": number, "text": _folded(first, second), "labels": " ".join(standing[number])}
            for number, first, second in pairs
        ]
        execute(sa.text(_FILL_PAIR), filled)
        after = pairs[-1].id


def _folded(*texts: str) -> str:
    return normalize("NFKC", " ".join(texts)).casefold()
