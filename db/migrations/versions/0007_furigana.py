"""A pair with furigana takes the key of the same pair without. Its text and its split stay.

Where both were stored, each has a history and a split of its own, so both stay. The later one to
want the key keeps its old one, and is reached by its number, as the Data tab and exports do.
"""

import sqlalchemy as sa
from alembic import op

from connective.pairs.pair import Pair

revision = "0007"
down_revision = "0006"

_PAIRS_TOGETHER = 5000
_PAIRS = "SELECT id, key, first, second FROM pairs WHERE id > :after ORDER BY id LIMIT :count"
_REKEY_PAIR = """UPDATE pairs SET key = :new WHERE key = :old
                 AND NOT EXISTS (SELECT 1 FROM pairs WHERE key = :new)"""
_SUGGESTIONS = "SELECT id, pair_key, first, second FROM suggestions"
_REKEY_SUGGESTION = "UPDATE suggestions SET pair_key = :new WHERE id = :id"


def upgrade() -> None:
    execute, after = op.get_bind().execute, 0
    while pairs := execute(sa.text(_PAIRS), {"after": after, "count": _PAIRS_TOGETHER}).all():
        for _, key, first, second in pairs:
            if new := _new_key(key, Pair(first, second)):
                execute(sa.text(_REKEY_PAIR), {"old": key, "new": new})
        after = pairs[-1].id
    for number, key, first, second in execute(sa.text(_SUGGESTIONS)).all():
        if new := _new_key(key, Pair(first, second)):
            execute(sa.text(_REKEY_SUGGESTION), {"id": number, "new": new})


def _new_key(stored: str, pair: Pair) -> str | None:
    """A key that never was the pair's stays, so that a damaged backup is still found out."""
    return pair.key if stored != pair.key and stored in pair.keys else None
