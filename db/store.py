"""The label store. Saving, editing, deleting and undoing all add to a pair's history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Select, func, or_, select
from sqlalchemy.orm import Session, contains_eager

from connective.errors import TsunagiError
from connective.inventory import load_inventory
from connective.pairs import Pair
from connective.text import check_sentences
from db.database import Database
from db.history import Entry, append, current_event, entry_of, label_in, rows_for, says_the_same
from db.label import Label, local_user
from db.schema import EventRow, PairRow


@dataclass(frozen=True)
class Filter:
    text: str = ""
    connective: str = ""
    origin: str = ""


class LabelStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def save(self, label: Label) -> Entry:
        """Make `label` its pair's current one. Saving what is there already adds nothing."""
        check_sentences(label.pair.first, label.pair.second, each_japanese=False)
        label = self._checked(label)
        with self.database.writing() as session:
            [row] = rows_for(session, [label.pair])
            return _put_in_force(session, row, label, "label", label.annotator)

    def edit(
        self, pair_id: int, connective: str, also_fits: Sequence[str], note: str, actor: str = ""
    ) -> Entry:
        with self.database.writing() as session:
            row, label = _labelled_row(session, pair_id)
            judgement = replace(label, connective=connective, also_fits=list(also_fits), note=note)
            # An edited label is a person's own, even if the first one was mined.
            edited = self._checked(
                replace(judgement, annotator=actor, labelled_at="", origin="typed")
            )
            return _put_in_force(session, row, edited, "edit", edited.annotator)

    def delete(self, pair_id: int, actor: str = "") -> Entry:
        with self.database.writing() as session:
            row, _ = _labelled_row(session, pair_id)
            return _put_in_force(session, row, None, "delete", actor or local_user())

    def undo(self, entry_id: int, actor: str = "") -> Entry:
        """Bring back what was in force before a step, unless another step has followed it."""
        with self.database.writing() as session:
            event = session.get(EventRow, entry_id)
            current = event and current_event(event.pair)
            if current and current.action == "undo" and current.replaces_id == entry_id:
                return entry_of(current)
            if event is None or event is not current:
                raise TsunagiError(
                    "This can't be undone: the label has changed since.",
                    "その後にラベルが変更されたため、取り消せません。",
                )
            before = (
                label_in(session.get_one(EventRow, event.replaces_id))
                if event.replaces_id
                else None
            )
            return _put_in_force(session, event.pair, before, "undo", actor or local_user())

    def current(self) -> Iterator[Entry]:
        """Stream every pair's current label from one snapshot, oldest pair first."""
        query = _in_force(Filter()).options(contains_eager(EventRow.pair)).order_by(PairRow.id)
        with self.database.reading() as session:
            yield from map(entry_of, session.scalars(query.execution_options(yield_per=1000)))

    def history(self, pair_id: int) -> list[Entry]:
        with self.database.reading() as session:
            row = session.get(PairRow, pair_id)
            return [entry_of(event) for event in row.events] if row else []

    def find(self, pair: Pair) -> Entry | None:
        """The step in force for `pair`, however it is typed, if that step left it labelled."""
        with self.database.reading() as session:
            event = session.scalar(_in_force(Filter()).where(PairRow.key == pair.key))
            return entry_of(event) if event else None

    def splits(self, without: str) -> list[str]:
        """The split of each current label, leaving out those that say `without`."""
        query = _in_force(Filter()).where(EventRow.connective != without)
        with self.database.reading() as session:
            return list(session.scalars(query.with_only_columns(PairRow.split)))

    def label_of(self, pair_id: int) -> Label:
        with self.database.reading() as session:
            return _labelled_row(session, pair_id)[1]

    def page(self, wanted: Filter, offset: int, size: int) -> list[Entry]:
        """Newest pair first."""
        query = _in_force(wanted).options(contains_eager(EventRow.pair)).order_by(PairRow.id.desc())
        with self.database.reading() as session:
            return [entry_of(event) for event in session.scalars(query.offset(offset).limit(size))]

    def counts(self, wanted: Filter | None = None) -> dict[str, int]:
        """Labels for each connective, commonest first."""
        query = _in_force(wanted or Filter()).with_only_columns(EventRow.connective, func.count())
        with self.database.reading() as session:
            rows = session.execute(
                query.group_by(EventRow.connective).order_by(func.count().desc())
            )
            return {str(connective): count for connective, count in rows}

    def _checked(self, label: Label) -> Label:
        named = replace(label, annotator=label.annotator.strip() or local_user())
        return named.checked(load_inventory(self.database.settings))


def _in_force(wanted: Filter) -> Select[EventRow]:
    query = select(EventRow).join(PairRow, PairRow.current_id == EventRow.id)
    query = query.where(EventRow.connective.is_not(None))
    searched = PairRow.first, PairRow.second, EventRow.connective, EventRow.note, EventRow.annotator
    for word in wanted.text.split()[:20]:
        query = query.where(or_(*(column.contains(word, autoescape=True) for column in searched)))
    if wanted.connective:
        query = query.where(EventRow.connective == wanted.connective)
    if wanted.origin:
        query = query.where(EventRow.origin == wanted.origin)
    return query


def _labelled_row(session: Session, pair_id: int) -> tuple[PairRow, Label]:
    row = session.get(PairRow, pair_id)
    event = current_event(row) if row else None
    label = label_in(event) if event else None
    if row is None or label is None:
        raise TsunagiError("This label has been deleted.", "このラベルは削除されています。")
    return row, label


def _put_in_force(
    session: Session, row: PairRow, label: Label | None, action: str, actor: str
) -> Entry:
    event = current_event(row)
    if event is None or label is None or not says_the_same(event, label):
        event = append(row, label, action, actor)
        session.flush()
        row.current_id = event.id
    return entry_of(event)
