"""How an export's row says that its pair's votes are tied, and how an import reads that back."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress

from connective.errors import TsunagiError
from connective.formats.tables.rows import Row
from db.labels.history import seat_of
from db.labels.label import LABEL_KEYS, Label

DISPUTE_KEYS = ("disputed", "tied_with")
_VOTE_KEYS = [name for name in LABEL_KEYS if name not in ("definitions", "adjudicated")]


def dispute_keys(rivals: Sequence[Label]) -> Row:
    """`rivals` are the tied votes that have no row of their own."""
    votes = [{name: getattr(vote, name) for name in _VOTE_KEYS} for vote in rivals]
    return {"disputed": True} | ({"tied_with": votes} if votes else {})


def split_dispute(row: Row, parse: Callable[[Row], object]) -> tuple[Row, tuple[Label, ...]]:
    """The row without our keys, and the votes that they held. Another program's keys stay."""
    is_ours = row.get("split") and row.get("labelled_at")
    if not is_ours or str(row.get("disputed")).lower() != "true":
        return row, ()
    votes = row.get("tied_with") or []
    if isinstance(votes, str):  # a table's cell
        with suppress(ValueError, RecursionError):
            votes = json.loads(votes)
    if not isinstance(votes, list) or not all(isinstance(vote, dict) for vote in votes):
        raise _not_votes()
    pair, rivals = {name: row.get(name) for name in ("first", "second", "split")}, []
    pair |= {"inventory": row["inventory"]} if "inventory" in row else {}
    for vote in votes:
        rival = parse(pair | {name: vote[name] for name in _VOTE_KEYS if name in vote})
        if not isinstance(rival, Label) or seat_of(rival)[0] != "vote":
            raise _not_votes()
        rivals.append(rival)
    return {name: value for name, value in row.items() if name not in DISPUTE_KEYS}, tuple(rivals)


def _not_votes() -> TsunagiError:
    return TsunagiError(
        '"tied_with" must be a list of votes, each with its connective.',
        '"tied_with" は、接続詞を持つ票のリストにしてください。',
    )
