"""Between histories and their rows. Every change to a label goes through a `Ledger`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Select, delete, select, update
from sqlalchemy.orm import InstrumentedAttribute, Session

from connective.errors import NotFoundError
from connective.formats.tables.rows import to_json
from connective.pairs.pair import Pair
from db.labels.history import History, LabelEvent, Summary, seat_of
from db.labels.label import LABEL_KEYS, Label
from db.schema import CounterRow, LabelEventRow, PairRow, RepeatRow, searchable, timestamp

_EVENT_KEYS = ("id", "pair_id", "action", "actor", "recorded_at", "retired_by", "import_id")
_EVENT_COLUMNS = [getattr(LabelEventRow, name) for name in (*_EVENT_KEYS, *LABEL_KEYS)]
_PAIR_KEYS = ("id", "key", "first", "second", "split", "extra", "import_id", "searched_text")
_values_of, _event_values_of = attrgetter(*LABEL_KEYS), attrgetter(*_EVENT_KEYS)
_TIME, *_LISTS = map(LABEL_KEYS.index, ("labelled_at", "also_fits", "definitions"))
_NO_LABEL = (None, *_values_of(Label(Pair("", ""), "", origin=""))[1:])
_VALUES_PER_STATEMENT = 900  # before 3.32, SQLite takes at most 999 parameters


def among(
    column: InstrumentedAttribute[Any], values: Iterable[Any]
) -> Iterator[ColumnElement[bool]]:
    """`column IN values`, in ascending parts that each fit in one statement."""
    left = iter(sorted(set(values)))
    while part := list(islice(left, _VALUES_PER_STATEMENT)):
        yield column.in_(part)


def select_events() -> Select[Any]:
    """Rows for `event_of`. The caller joins the two tables."""
    return select(PairRow.first, PairRow.second, PairRow.extra, PairRow.split, *_EVENT_COLUMNS)


def event_of(row: Sequence[Any]) -> LabelEvent:
    first, second, extra, split, event_id, pair_id, *event = row[: 4 + len(_EVENT_KEYS)]
    action, actor, recorded_at, retired_by, import_id = event
    judgement = row[4 + len(_EVENT_KEYS) :]
    label = judgement[0] and Label(Pair(first, second, judgement[0], extra), *judgement)
    return LabelEvent(
        event_id, pair_id, split, action, actor, recorded_at, label, retired_by, import_id
    )


def read_histories(session: Session, wanted: ColumnElement[bool]) -> list[History]:
    """Of the pairs that meet a condition on `PairRow`, oldest first."""
    text = PairRow.first, PairRow.second, PairRow.extra
    pairs = select(PairRow.id, PairRow.key, PairRow.split, PairRow.import_id, *text).where(wanted)
    histories = {
        pair_id: History(pair_id, key, Pair(first, second, None, extra), split, import_id)
        for pair_id, key, split, import_id, first, second, extra in session.execute(pairs)
    }
    if histories:
        events = (
            select_events().join(LabelEventRow, LabelEventRow.pair_id == PairRow.id).where(wanted)
        )
        for event in sorted(map(event_of, session.execute(events)), key=attrgetter("id")):
            histories[event.pair_id].events.append(event)
    return [histories[pair_id] for pair_id in sorted(histories)]


def history_of(session: Session, pair_id: int) -> History:
    if found := read_histories(session, PairRow.id == pair_id):
        return found[0]
    raise NotFoundError("This pair is no longer stored.", "この文の組は削除されています。")


class Ledger:
    """Histories held for changing, within one write transaction. See `changing`."""

    def __init__(self, session: Session, actor: str, import_id: int | None) -> None:
        self._session, self._actor, self._import_id = session, actor, import_id
        self._now = timestamp()
        self._last = {row.name: row.last for row in session.execute(select(CounterRow.__table__))}
        self._held: dict[str, History] = {}
        self._as_read: dict[int, dict[int, int | None]] = {}  # what retired each pair's events

    def of_id(self, pair_id: int) -> History:
        return self._hold([history_of(self._session, pair_id)])[0]

    def of_ids(self, pair_ids: Sequence[int]) -> list[History]:
        return self._hold_among(PairRow.id, pair_ids)

    def of_pairs(self, keyed: Sequence[tuple[str, Pair]]) -> Iterator[tuple[History, bool]]:
        """Each pair's history, and whether it is new. A known pair keeps its text and split."""
        self._hold_among(PairRow.key, [key for key, _ in keyed])
        for key, pair in keyed:
            if history := self._held.get(key):
                for name in pair.extra:
                    if name != "document":  # which would change its split elsewhere
                        history.pair.extra.setdefault(name, pair.extra[name])
            else:
                own = Pair(pair.first, pair.second, None, dict(pair.extra))
                number = self._next("pairs")
                self._held[key] = History(number, key, own, pair.split, self._import_id)
            yield self._held[key], history is None

    def new_event(self, history: History, action: str, label: Label | None) -> LabelEvent:
        """An event that is yet to be added to `history`. Votes tied with it are added at once."""
        if label and label.tied_with:
            self._add_rivals(history, action, label)
            label = replace(label, tied_with=())
        if label and not label.labelled_at and self._import_id is None:
            pair = replace(history.pair, connective=label.connective)
            label = replace(label, pair=pair, labelled_at=self._now)
        whose = self._next("label_events"), history.id, history.split
        return LabelEvent(*whose, action, self._actor, self._now, label, None, self._import_id)

    def restate(
        self, history: History, action: str, event: LabelEvent, label: Label | None
    ) -> LabelEvent:
        """As `new_event`, for the judgement of `event`. The imports that held it hold this too."""
        again = replace(self.new_event(history, action, label), import_id=event.import_id)
        its_repeats = RepeatRow.pair_id == history.id, RepeatRow.event_id == event.id
        for number in self._session.scalars(select(RepeatRow.import_id).where(*its_repeats)).all():
            self._session.add(RepeatRow(pair_id=history.id, import_id=number, event_id=again.id))
        return again

    def _add_rivals(self, history: History, action: str, label: Label) -> None:
        """Only for people new to the pair, so that an old file can't bring back what they said."""
        taken = {seat_of(label), *(seat_of(event.label) for event in history.events if event.label)}
        for rival in label.tied_with:
            if seat_of(rival) not in taken:
                history.add(self.new_event(history, action, rival))

    def _hold_among(
        self, column: InstrumentedAttribute[Any], values: Iterable[Any]
    ) -> list[History]:
        parts = among(column, values)
        return self._hold([h for part in parts for h in read_histories(self._session, part)])

    def _hold(self, histories: list[History]) -> list[History]:
        for history in histories:
            self._held[history.key] = history
            self._as_read[history.id] = {event.id: event.retired_by for event in history.events}
        return histories

    def _next(self, table: str) -> int:
        self._last[table] += 1
        return self._last[table]

    def write(self) -> None:
        new_pairs, pairs, new_events, events, gone = [], [], [], [], list[int]()
        for history in self._held.values():
            pair, before, summary = history.pair, self._as_read.get(history.id), history.summary()
            if before is None:
                text = history.key, pair.first, pair.second, history.split, _as_json(pair.extra)
                searched = searchable(pair.first, pair.second)
                new_pairs.append((history.id, *text, history.import_id, searched, *summary))
            else:
                row = {"id": history.id, "extra": pair.extra, "import_id": history.import_id}
                pairs.append(row | summary._asdict())
                gone += before.keys() - {event.id for event in history.events}
            for event in history.events:
                if not before or event.id not in before:
                    new_events.append(self._row_of(event))
                elif event.retired_by != before[event.id]:
                    events.append({"id": event.id, "retired_by": event.retired_by})
        self._insert(PairRow.__tablename__, (*_PAIR_KEYS, *Summary._fields), new_pairs)
        self._insert(
            LabelEventRow.__tablename__, (*_EVENT_KEYS, *LABEL_KEYS, "searched"), new_events
        )
        counters = [{"name": name, "last": last} for name, last in self._last.items()]
        for table, rows in (PairRow, pairs), (LabelEventRow, events), (CounterRow, counters):
            if rows:
                self._session.execute(update(table), rows)
        for part in among(LabelEventRow.id, gone):
            self._session.execute(delete(LabelEventRow).where(part))

    def _row_of(self, event: LabelEvent) -> tuple[Any, ...]:
        values = list(_values_of(event.label) if event.label else _NO_LABEL)
        values[_TIME] = values[_TIME] or self._now
        for index in _LISTS:
            values[index] = _as_json(values[index])
        return (*_event_values_of(event), *values, event.label.searched if event.label else "")

    def _insert(self, table: str, columns: Sequence[str], rows: list[tuple[Any, ...]]) -> None:
        """Straight to the driver: SQLAlchemy's handling of each value took a fifth of an import."""
        connection = self._session.connection()
        marks = ", ".join(
            ["?" if connection.dialect.paramstyle == "qmark" else "%s"] * len(columns)
        )
        if rows:
            statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})"
            connection.exec_driver_sql(statement, rows)


def _as_json(value: object) -> str:
    return to_json(value) if value else repr(value)  # [] and {} are JSON as they are


@contextmanager
def changing(session: Session, actor: str, import_id: int | None = None) -> Iterator[Ledger]:
    """What is done to the ledger's histories is written when the block ends."""
    ledger = Ledger(session, actor, import_id)
    yield ledger
    ledger.write()
