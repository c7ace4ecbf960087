"""The corrections of a demo's visitors, which wait for an admin.

They have a table of their own, so no query for labels or pairs can come upon one.
"""

import secrets
from dataclasses import replace

from sqlalchemy import ColumnElement, delete, func, select

from connective.errors import FullError, NotFoundError
from connective.pairs.pair import Pair
from db.database import Database
from db.labels.history import LabelEvent, has_same_words
from db.labels.label import Label
from db.schema import PairRow, SuggestionRow, timestamp

MAX_WAITING = 1000
VISITOR = "(visitor)"  # their labels' annotator. No account can have brackets in its name.


class Suggestions:
    """A visitor's newest one for a pair stands. The earlier ones stay, for their Undo.

    Each is given as the event of a label whose pair isn't stored, so has the number 0.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, visitor: str, label: Label) -> LabelEvent:
        """Only the sentences and the judgement are kept: nothing else of it can be believed."""
        last = self.find(visitor, label.pair)
        if (
            last
            and last.label
            and has_same_words(last.label, label)
            and last.label.note == label.note
        ):
            return replace(last, is_repeat=True)
        row = SuggestionRow(
            id=secrets.randbits(52),  # not to be guessed. JavaScript holds 53 bits.
            visitor=visitor,
            pair_key=label.pair.key,
            first=label.pair.first,
            second=label.pair.second,
            connective=label.connective,
            also_fits=label.also_fits,
            note=label.note,
            made_at=timestamp(),
        )
        with self._database.writing() as session:
            if session.scalar(select(func.count() >= MAX_WAITING).select_from(SuggestionRow)):
                raise FullError(
                    f"{MAX_WAITING:,} corrections wait for an admin, so this one wasn't kept.",
                    f"管理者の確認を待つ修正が{MAX_WAITING:,}件あるため、保存できませんでした。",
                )
            session.add(row)
        return _as_event(row)

    def find(self, visitor: str, pair: Pair) -> LabelEvent | None:
        return next(reversed(self._standing(_of(visitor, pair.key))), None)

    def waiting(self) -> list[LabelEvent]:
        """The oldest first."""
        return self._standing()

    def get(self, number: int) -> LabelEvent:
        for event in self._standing(_is(number)):
            return event
        raise NotFoundError(
            "That correction isn't waiting any more.", "その修正は、もう確認待ちではありません。"
        )

    def withdraw(self, number: int) -> LabelEvent:
        """To know its number is to have made it."""
        event = self.get(number)
        self._delete(_is(number))
        return replace(event, label=None)

    def drop(self, event: LabelEvent) -> None:
        """With those that it replaced."""
        assert event.label
        is_earlier = SuggestionRow.made_at <= event.recorded_at
        self._delete(_of(event.actor, event.label.pair.key) & is_earlier)

    def drop_until(self, moment: str) -> None:
        self._delete(SuggestionRow.made_at <= moment)

    def drop_for(self, pair_id: int) -> None:
        self._delete(SuggestionRow.pair_key.in_(select(PairRow.key).where(PairRow.id == pair_id)))

    def _standing(self, *conditions: ColumnElement[bool]) -> list[LabelEvent]:
        query = select(SuggestionRow).where(*conditions).order_by(SuggestionRow.made_at)
        with self._database.reading() as session:
            newest = {(row.visitor, row.pair_key): row for row in session.scalars(query)}
            return list(map(_as_event, newest.values()))

    def _delete(self, condition: ColumnElement[bool]) -> None:
        with self._database.writing() as session:
            session.execute(delete(SuggestionRow).where(condition))


def _is(number: int) -> ColumnElement[bool]:
    return SuggestionRow.id == (number if 0 <= number < 1 << 52 else -1)


def _of(visitor: str, pair_key: str) -> ColumnElement[bool]:
    return (SuggestionRow.visitor == visitor) & (SuggestionRow.pair_key == pair_key)


def _as_event(row: SuggestionRow) -> LabelEvent:
    pair = Pair(row.first, row.second, row.connective)
    pair = pair if pair.key == row.pair_key else pair.as_one_sentence()  # which only its key tells
    label = Label(pair, row.connective, row.also_fits, row.note, VISITOR, row.made_at)
    return LabelEvent(row.id, 0, pair.split, "label", row.visitor, row.made_at, label)
