"""Between labels and the rows of their history."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from connective.pairs import Pair
from db.label import Label
from db.schema import EventRow, PairRow, timestamp

_LABEL_FIELDS = [field.name for field in fields(Label) if field.name != "pair"]


@dataclass(frozen=True)
class Entry:
    """A step of a pair's history, as read from the store."""

    id: int
    pair_id: int
    split: str
    action: str
    actor: str
    recorded_at: str
    label: Label | None  # None: this step left the pair with no label


def label_in(event: EventRow) -> Label | None:
    if event.connective is None:
        return None
    pair = Pair(event.pair.first, event.pair.second, event.connective, event.pair.extra)
    return Label(pair, **{name: getattr(event, name) for name in _LABEL_FIELDS})


def entry_of(event: EventRow) -> Entry:
    step = event.action, event.actor, event.recorded_at
    return Entry(event.id, event.pair_id, event.pair.split, *step, label_in(event))


def current_event(row: PairRow) -> EventRow | None:
    return next((event for event in row.events if event.id == row.current_id), None)


def says_the_same(event: EventRow | None, label: Label) -> bool:
    return (
        event is not None
        and (event.connective, event.note) == (label.connective, label.note)
        and set(event.also_fits) == set(label.also_fits)
        and event.annotator == label.annotator
    )


def rows_for(session: Session, pairs: Iterable[Pair]) -> list[PairRow]:
    """Each pair's row, made if it is new. A known pair keeps its text and split, and gains keys."""
    keyed = [(pair.key, pair) for pair in pairs]
    query = select(PairRow).where(PairRow.key.in_(key for key, _ in keyed))
    rows = {row.key: row for row in session.scalars(query.options(selectinload(PairRow.events)))}
    for key, pair in keyed:
        if row := rows.get(key):
            gained = {k: v for k, v in pair.extra.items() if k not in (*row.extra, "document")}
            row.extra = row.extra | gained
        else:
            text = {"first": pair.first, "second": pair.second}
            rows[key] = PairRow(key=key, split=pair.split, extra=pair.extra, events=[], **text)
            session.add(rows[key])
    return [rows[key] for key, _ in keyed]


def append(row: PairRow, label: Label | None, action: str, actor: str) -> EventRow:
    """Add an event to `row`'s history. It is not yet in force."""
    now = timestamp()
    stated = label or Label(Pair(row.first, row.second), "")
    stated = replace(stated, labelled_at=stated.labelled_at or now)
    values = {name: getattr(stated, name) for name in _LABEL_FIELDS}
    values["connective"] = label and label.connective
    event = EventRow(
        action=action, actor=actor, recorded_at=now, replaces_id=row.current_id, **values
    )
    row.events.append(event)
    return event
