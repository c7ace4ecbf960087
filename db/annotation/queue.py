"""Hand out the pairs that still need labels, each to no more people than it needs.

Pairs are handed out from a shortlist that workbench/queue_scorer.py has scored ahead.
"""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Double, bindparam, delete, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from connective.pairs.pair import Pair
from db.annotation.policy import read_policy
from db.database import Database
from db.labels.label import MINED
from db.labels.ledger import among, read_histories
from db.labels.store import IS_VOTE
from db.schema import STANDS, HandoutRow, LabelEventRow, PairRow, QuestionRow, ShortlistRow

HELD_SECONDS = 30 * 60
# Once for each person, as building these queries takes longer than running them.
_built_once = lru_cache(256)
_IS_QUESTION = PairRow.id.in_(select(QuestionRow.pair_id)) & exists().where(
    LabelEventRow.id == PairRow.current_id, LabelEventRow.adjudicated
)


@dataclass(frozen=True)
class Assignment:
    pair_id: int
    pair: Pair  # its connective is the author's, if it was mined
    model: str
    bars: dict[str, float]
    is_blind: bool


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database

    def hand_out(self, annotator: str) -> int | None:
        """The pair that they hold, else the next: one that others have begun comes first."""
        return self._hold(annotator, _in_turn(annotator, self._needed))

    def hand_back(self, annotator: str, pair_id: int) -> bool:
        """That very pair, scored or not, is theirs, unless others have taken its places."""
        wanted = (PairRow.id == pair_id) & (_has_room(annotator, self._needed) | _IS_QUESTION)
        return self._hold(annotator, select(PairRow.id).where(wanted)) is not None

    def next_question(self, annotator: str, if_due: bool) -> int | None:
        """A check question that they haven't met. One is due after so many other labels."""
        event, every = LabelEventRow, read_policy(self._database).question_every
        theirs = (event.annotator == annotator) & IS_VOTE
        with self._database.reading() as session:
            pair_id = session.scalar(_unmet_question(annotator))
            if pair_id is None or not if_due:
                return pair_id
            on_questions = event.pair_id.in_(select(QuestionRow.pair_id))
            last = session.scalar(select(func.max(event.id)).where(theirs, on_questions))
            since = select(event.id).where(theirs, event.id > (last or 0)).limit(every)
            return pair_id if len(session.scalars(since).all()) >= every - 1 else None

    def skip(self, annotator: str, pair_id: int) -> None:
        self._change(annotator, HandoutRow.pair_id == pair_id, held_until=None)

    def let_go(self, annotator: str) -> None:
        self._change(annotator, HandoutRow.held_until > 0, held_until=0)

    def forget_skips(self, annotator: str) -> None:
        self._change(annotator, HandoutRow.held_until.is_(None), held_until=0)

    def assignment(self, pair_id: int, annotator: str) -> Assignment | None:
        """It is blind only for someone who has never been shown its answers, nor labelled it."""
        is_blind = read_policy(self._database).blind
        with self._database.reading() as session:
            histories = read_histories(session, PairRow.id == pair_id)
            scored = session.get(ShortlistRow, pair_id)
            handout = session.get(HandoutRow, (pair_id, annotator))
        for history in histories:
            mined = history.in_seat((MINED, ""))
            pair = replace(
                history.pair, connective=mined.label.connective if mined and mined.label else None
            )
            has_seen = (handout and handout.saw_answers) or any(
                event.label and event.label.annotator == annotator for event in history.events
            )
            model, bars = (scored.model, scored.bars) if scored else ("", {})
            return Assignment(pair_id, pair, model, bars, is_blind and not has_seen)
        return None

    def is_scored(self, pair_id: int) -> bool:
        with self._database.reading() as session:
            return bool(session.scalar(select(exists().where(ShortlistRow.pair_id == pair_id))))

    def progress(self, annotator: str) -> dict[str, int]:
        query = _progress(annotator, self._needed)
        with self._database.reading() as session:
            return session.execute(query).one()._asdict()

    def on_offer(self, annotator: str) -> int:
        query = select(func.count()).select_from(_on_offer(annotator, self._needed).subquery())
        with self._database.reading() as session:
            return session.scalar(query) or 0

    def unscored(
        self, annotator: str, count: int, in_order: bool, but: Sequence[int] = ()
    ) -> dict[int, Pair]:
        """Pairs that `annotator` could take and that aren't on the shortlist, begun ones first."""
        is_listed = exists().where(ShortlistRow.pair_id == PairRow.id)
        needed, found = self._needed, dict[int, Pair]()
        is_free = (
            ~is_listed
            & _is_new_to(annotator)
            & _has_room(annotator, needed)
            & PairRow.id.not_in(but)
        )
        with self._database.reading() as session:
            for level in reversed(range(needed)):
                wanted = (PairRow.queue_level == level) & is_free
                draw = _in_order if in_order else _at_random
                for row in draw(session, level, wanted, count - len(found)):
                    found[row.id] = Pair(row.first, row.second)
        return found

    def shortlist(self, rows: Sequence[ShortlistRow]) -> None:
        with self._database.writing() as session:
            still_stored = set[int]()
            for part in among(PairRow.id, [row.pair_id for row in rows]):
                still_stored.update(session.scalars(select(PairRow.id).where(part)))
            for row in rows:
                if row.pair_id in still_stored:
                    session.merge(row)

    def tidy(self, model: str) -> None:
        """Drop another model's scores and those of finished pairs, unless someone holds them."""
        needed, listed = self._needed, ShortlistRow.pair_id
        is_wanted = exists().where(PairRow.id == listed, PairRow.queue_level < needed)
        is_held = exists().where(HandoutRow.pair_id == listed, HandoutRow.held_until > time.time())
        with self._database.writing() as session:
            stale = (ShortlistRow.model != model) | ~is_wanted
            session.execute(delete(ShortlistRow).where(stale, ~is_held))

    @property
    def _needed(self) -> int:
        return read_policy(self._database).labels_per_pair

    def _hold(self, annotator: str, choice: Any) -> int | None:
        """Let go of their last pair, and hold the first that `choice` finds."""
        shows_answers = not read_policy(self._database).blind
        with self._database.writing() as session:
            pair_id: int | None = session.scalar(choice.limit(1))
            held = (HandoutRow.annotator == annotator) & (HandoutRow.held_until > 0)
            session.execute(update(HandoutRow).where(held).values(held_until=0))
            if pair_id is not None:
                handout = session.merge(HandoutRow(pair_id=pair_id, annotator=annotator))
                handout.held_until = time.time() + HELD_SECONDS
                handout.saw_answers = handout.saw_answers or shows_answers
        return pair_id

    def _change(self, annotator: str, which: ColumnElement[bool], held_until: int | None) -> None:
        theirs = update(HandoutRow).where(HandoutRow.annotator == annotator, which)
        with self._database.writing() as session:
            session.execute(theirs.values(held_until=held_until))


@_built_once
def _progress(annotator: str, needed: int) -> Any:
    conditions = {
        "waiting": PairRow.queue_level < needed,
        "done": PairRow.queue_level >= needed,
        "yours": (LabelEventRow.annotator == annotator) & IS_VOTE,
        "skipped": _skipped_by(annotator),
    }
    return select(*(select(func.count()).where(c).label(name) for name, c in conditions.items()))


@_built_once
def _unmet_question(annotator: str) -> Any:
    unmet = select(PairRow.id).where(_IS_QUESTION, _is_new_to(annotator))
    return unmet.order_by(PairRow.key).limit(1)


@_built_once
def _in_turn(annotator: str, needed: int) -> Any:
    is_theirs = _handout_to(annotator).where(HandoutRow.held_until > 0)
    return _on_offer(annotator, needed).order_by(
        is_theirs.desc(), PairRow.queue_level.desc(), ShortlistRow.priority.desc()
    )


@_built_once
def _on_offer(annotator: str, needed: int) -> Any:
    # The join says as much, but alone it has SQLite go through every pair.
    is_listed = PairRow.id.in_(select(aliased(ShortlistRow).pair_id))
    listed = select(ShortlistRow.pair_id).join(PairRow).where(is_listed)
    return listed.where(_has_room(annotator, needed), _is_new_to(annotator))


@_built_once
def _has_room(annotator: str, needed: int) -> ColumnElement[bool]:
    other = aliased(HandoutRow)
    has_voted = exists().where(LabelEventRow.pair_id == other.pair_id, _vote_of(other.annotator))
    held_by_others = select(func.count()).where(
        other.pair_id == PairRow.id,
        other.annotator != annotator,
        other.held_until > bindparam("now", callable_=time.time, type_=Double),
        ~has_voted,
    )
    return PairRow.queue_level + held_by_others.scalar_subquery() < needed


def _vote_of(annotator: Any) -> ColumnElement[bool]:
    """Among one pair's events. `|| ''` keeps SQLite to the pair's index, not the person's."""
    return (
        STANDS & (LabelEventRow.annotator.concat("") == annotator) & (LabelEventRow.origin != MINED)
    )


def _skipped_by(annotator: str) -> ColumnElement[bool]:
    return (HandoutRow.annotator == annotator) & HandoutRow.held_until.is_(None)


def _handout_to(annotator: str) -> Any:
    return exists().where(HandoutRow.pair_id == PairRow.id, HandoutRow.annotator == annotator)


@_built_once
def _is_new_to(annotator: str) -> ColumnElement[bool]:
    has_voted = exists().where(LabelEventRow.pair_id == PairRow.id, _vote_of(annotator))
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
