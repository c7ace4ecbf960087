"""Hand out the pairs that still need labels, each to no more people than it needs.

Pairs are handed out from a shortlist that pretrain/scouting.py has scored ahead.
"""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, func, select
from sqlalchemy.orm import Session, aliased

from connective.pairs import Pair
from db.database import Database
from db.label import MINED
from db.policy import read_policy
from db.schema import EventRow, HandoutRow, PairRow, ShortlistRow
from db.store import BY_A_PERSON, STANDS

HELD_SECONDS = 30 * 60


@dataclass(frozen=True)
class Task:
    pair_id: int
    pair: Pair  # its connective is the author's, if it was mined
    model: str
    bars: dict[str, float]


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def hand_out(self, annotator: str) -> int | None:
        """The pair that they hold, else the next: one that others have begun comes first."""
        is_theirs = _handout_to(annotator).where(HandoutRow.held_until.is_not(None))
        query = self._on_offer(annotator).order_by(
            is_theirs.desc(), PairRow.queue_level.desc(), ShortlistRow.priority.desc()
        )
        with self._database.writing() as session:
            pair_id: int | None = session.scalar(query.limit(1))
            held = (HandoutRow.annotator == annotator) & HandoutRow.held_until.is_not(None)
            session.execute(delete(HandoutRow).where(held))
            if pair_id is not None:
                until = time.time() + HELD_SECONDS
                session.add(HandoutRow(pair_id=pair_id, annotator=annotator, held_until=until))
        return pair_id

    def hand_back(self, annotator: str, pair_id: int) -> None:
        """After an undo, the pair is theirs again in place of the next one."""
        self._set(annotator, pair_id, time.time() + HELD_SECONDS)

    def skip(self, annotator: str, pair_id: int) -> None:
        self._set(annotator, pair_id, None)

    def forget_skips(self, annotator: str) -> None:
        with self._database.writing() as session:
            session.execute(delete(HandoutRow).where(_skipped_by(annotator)))

    def task(self, pair_id: int) -> Task | None:
        mined = select(EventRow.connective).where(
            EventRow.pair_id == pair_id, STANDS, EventRow.origin == MINED
        )
        with self._database.reading() as session:
            row, scored = session.get(PairRow, pair_id), session.get(ShortlistRow, pair_id)
            if row is None:
                return None
            pair = Pair(row.first, row.second, session.scalar(mined), row.extra)
            return Task(pair_id, pair, *((scored.model, scored.bars) if scored else ("", {})))

    def progress(self, annotator: str) -> dict[str, int]:
        level, needed = PairRow.queue_level, read_policy(self._database).labels_per_pair
        conditions = {
            "waiting": (PairRow, level < needed),
            "done": (PairRow, level >= needed),
            "yours": (EventRow, (EventRow.annotator == annotator) & BY_A_PERSON),
            "skipped": (HandoutRow, _skipped_by(annotator)),
        }
        with self._database.reading() as session:
            return {
                name: session.scalar(select(func.count()).select_from(table).where(condition)) or 0
                for name, (table, condition) in conditions.items()
            }

    def on_offer(self, annotator: str) -> int:
        query = select(func.count()).select_from(self._on_offer(annotator).subquery())
        with self._database.reading() as session:
            return session.scalar(query) or 0

    def unscored(self, annotator: str, count: int, in_order: bool) -> dict[int, Pair]:
        """Pairs that `annotator` could take and that aren't on the shortlist, begun ones first."""
        is_listed = exists().where(ShortlistRow.pair_id == PairRow.id)
        needed, found = read_policy(self._database).labels_per_pair, dict[int, Pair]()
        with self._database.reading() as session:
            for level in reversed(range(needed)):
                wanted = (PairRow.queue_level == level) & ~is_listed & _is_new_to(annotator)
                draw = _in_order if in_order else _at_random
                for row in draw(session, level, wanted, count - len(found)):
                    found[row.id] = Pair(row.first, row.second)
        return found

    def shortlist(self, rows: Sequence[ShortlistRow]) -> None:
        with self._database.writing() as session:
            ids = select(PairRow.id).where(PairRow.id.in_([row.pair_id for row in rows]))
            still_stored = set(session.scalars(ids))
            for row in rows:
                if row.pair_id in still_stored:
                    session.merge(row)

    def tidy(self, model: str) -> None:
        """Drop another model's scores and those of finished pairs, unless someone holds them."""
        needed, listed = read_policy(self._database).labels_per_pair, ShortlistRow.pair_id
        is_wanted = exists().where(PairRow.id == listed, PairRow.queue_level < needed)
        is_held = exists().where(HandoutRow.pair_id == listed, HandoutRow.held_until > time.time())
        with self._database.writing() as session:
            stale = (ShortlistRow.model != model) | ~is_wanted
            session.execute(delete(ShortlistRow).where(stale, ~is_held))

    def _on_offer(self, annotator: str) -> Any:
        other = aliased(HandoutRow)
        has_voted = exists().where(EventRow.pair_id == other.pair_id, _vote_of(other.annotator))
        held_by_others = select(func.count()).where(
            other.pair_id == PairRow.id,
            other.annotator != annotator,
            other.held_until > time.time(),
            ~has_voted,
        )
        taken = PairRow.queue_level + held_by_others.scalar_subquery()
        return (
            select(ShortlistRow.pair_id)
            .join(PairRow)
            .where(taken < read_policy(self._database).labels_per_pair, _is_new_to(annotator))
        )

    def _set(self, annotator: str, pair_id: int, held_until: float | None) -> None:
        with self._database.writing() as session:
            held = (HandoutRow.annotator == annotator) & HandoutRow.held_until.is_not(None)
            session.execute(delete(HandoutRow).where(held))
            if session.get(PairRow, pair_id):
                session.merge(
                    HandoutRow(pair_id=pair_id, annotator=annotator, held_until=held_until)
                )


def _vote_of(annotator: Any) -> ColumnElement[bool]:
    """Among one pair's steps. `|| ''` keeps SQLite to the pair's index, not the person's."""
    return STANDS & (EventRow.annotator.concat("") == annotator) & (EventRow.origin != MINED)


def _skipped_by(annotator: str) -> ColumnElement[bool]:
    return (HandoutRow.annotator == annotator) & HandoutRow.held_until.is_(None)


def _handout_to(annotator: str) -> Any:
    return exists().where(HandoutRow.pair_id == PairRow.id, HandoutRow.annotator == annotator)


def _is_new_to(annotator: str) -> ColumnElement[bool]:
    has_voted = exists().where(EventRow.pair_id == PairRow.id, _vote_of(annotator))
    return ~has_voted & ~_handout_to(annotator).where(HandoutRow.held_until.is_(None))


def _in_order(session: Session, _level: int, wanted: Any, count: int) -> Sequence[PairRow]:
    return session.scalars(select(PairRow).where(wanted).order_by(PairRow.id).limit(count)).all()


def _at_random(session: Session, level: int, wanted: Any, count: int) -> Sequence[PairRow]:
    """Each is the first after a random number: sorting a million at random would take seconds."""
    rows = {row.id: row for row in _in_order(session, level, wanted, count + 1)}
    if len(rows) <= count:
        return list(rows.values())
    lowest, rows = min(rows), {}
    highest = session.scalar(select(func.max(PairRow.id)).where(PairRow.queue_level == level))
    while len(rows) < count:
        start = random.randint(lowest, highest or lowest)
        further = wanted & PairRow.id.not_in(rows)
        [row] = _in_order(session, level, further & (PairRow.id >= start), 1) or _in_order(
            session, level, further, 1
        )
        rows[row.id] = row
    return list(rows.values())
