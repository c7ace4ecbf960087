"""Find pairs by their words, connective or origin, for the Data tab."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, Text, case, cast, false, func, or_, select

from connective.inventories.links import LINK_MARK
from connective.japanese.text import is_whole
from db.database import Database
from db.labels.history import History
from db.labels.ledger import among, read_histories
from db.schema import STANDS, LabelEventRow, PairRow, searchable

UNLABELLED = "unlabelled"
LABELLED_OR_WAITING = "any"
_MAX_WORDS = 20
_ALSO_FITS = cast(LabelEventRow.also_fits, Text)

# Of a labelled pair. Only one that is one sentence is kept from the queue, and an index tells that.
IS_ONE_SENTENCE = PairRow.queue_level.is_(None)


@dataclass(frozen=True)
class Filter:
    text: str = ""
    connective: str = ""  # or a link, after LINK_MARK
    origin: str = ""  # or UNLABELLED, or LABELLED_OR_WAITING
    annotator: str = ""  # this person's own labels, in place of the pairs' current ones


def count_matches(database: Database, wanted: Filter) -> dict[str, int]:
    """By connective. Pairs with no label come under ""."""
    # The bare column would have SQLite go by its index, and jump about the table for each row.
    word = func.coalesce(_name_in(LabelEventRow if wanted.annotator else PairRow), "").label("word")
    query = _matching(database, wanted).with_only_columns(word, func.count()).group_by(word)
    with database.reading() as session:
        return {row[0]: row[1] for row in session.execute(query)}


def page_of_matches(
    database: Database, wanted: Filter, offset: int, size: int, total: int
) -> list[History]:
    """Newest pair first. With the `total` known, the page is reached from the nearer end."""
    size = max(0, min(size, total - offset))
    query, from_the_end = _matching(database, wanted), max(0, total - offset - size)
    [pair_id] = query.selected_columns
    if from_the_end < offset:
        query = query.order_by(pair_id).offset(from_the_end)
    else:
        query = query.order_by(pair_id.desc()).offset(offset)
    with database.reading() as session:
        parts = among(PairRow.id, session.scalars(query.limit(size)))
        return [history for part in parts for history in read_histories(session, part)][::-1]


def all_matches(database: Database, wanted: Filter, split: str = "") -> Iterator[History]:
    """Streamed from one snapshot, oldest first."""
    query = _matching(database, wanted)
    with database.reading() as session:
        for part in among(PairRow.id, session.scalars(query)):
            yield from (h for h in read_histories(session, part) if split in ("", h.split))


def _matching(database: Database, wanted: Filter) -> Select[Any]:
    """The pairs' numbers."""
    words = searchable(wanted.text).split()[:_MAX_WORDS]
    table: type[LabelEventRow | PairRow]
    if wanted.annotator:
        table, labels = LabelEventRow, LabelEventRow.searched
        query = select(LabelEventRow.pair_id).where(
            STANDS, LabelEventRow.annotator == wanted.annotator
        )
        query = query.join(PairRow, PairRow.id == LabelEventRow.pair_id)
    else:
        table, labels = PairRow, PairRow.searched_labels
        kind: ColumnElement[bool] = PairRow.current_id.is_not(None)
        if wanted.origin == UNLABELLED:
            kind, wanted = PairRow.connective.is_(None), Filter(wanted.text)
        elif wanted.origin == LABELLED_OR_WAITING:
            kind, wanted = PairRow.queue_level.is_not(None), Filter(wanted.text, wanted.connective)
        query = select(PairRow.id).where(kind)
    if wanted.connective:
        stored = {wanted.connective, wanted.connective.removeprefix(LINK_MARK)}  # for the index
        query = query.where(table.connective.in_(stored), _name_in(table) == wanted.connective)
    if wanted.origin:
        query = query.where(table.origin == wanted.origin)
    also_fits = _also_fits_in_use(database) if words else {}
    for word in words:
        found = _holds(database, word, PairRow.searched_text, labels)
        if lists := [stored for stored, searched in also_fits.items() if word in searched]:
            fits = _ALSO_FITS.in_(lists)
            pairs = select(LabelEventRow.pair_id).where(STANDS, fits)
            found |= fits if wanted.annotator else PairRow.id.in_(pairs)
        query = query.where(found)
    return query


def _also_fits_in_use(database: Database) -> dict[str, str]:
    """Each distinct list as it is stored, and as it is searched. There are few."""
    query = select(_ALSO_FITS).where(STANDS, _ALSO_FITS != "[]").distinct()
    with database.reading() as session:
        return {text: searchable(*json.loads(text) or ()) for text in session.scalars(query)}


def _name_in(table: type[LabelEventRow | PairRow]) -> ColumnElement[str]:
    return case((IS_ONE_SENTENCE, LINK_MARK + table.connective), else_=table.connective)


def _holds(database: Database, word: str, *columns: Any) -> ColumnElement[bool]:
    if not is_whole(word):  # nothing stored holds it, and the database would refuse it
        return false()
    position = func.instr if database.is_sqlite else func.strpos
    return or_(*(position(column, word) > 0 for column in columns))
