"""Labels out, as JSONL, CSV or XLSX. importing.py reads each of them back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from connective.errors import TsunagiError
from connective.formats.files import replacing
from connective.formats.tables.rows import TABLE_WRITERS, Row, to_json
from connective.inventories.inventory import Inventory, definition_of
from connective.pairs.pair import with_label_key
from db.labels.history import History, LabelEvent
from db.labels.label import LABEL_KEYS, Label
from db.labels.search import Filter, all_matches
from db.labels.store import LabelStore
from db.transfer.disputes import DISPUTE_KEYS, dispute_keys
from db.transfer.tools.common import OUR_PAIR
from db.transfer.tools.registry import without_marks

FORMATS = (".jsonl", *TABLE_WRITERS)
# A table has fixed columns. Any other keys travel in `extra`, as JSON, which keeps their types.
_COLUMNS = ["first", "second", *LABEL_KEYS, "split", "source", "document", "extra"]
_COLUMNS += DISPUTE_KEYS
_OPENING_ROWS = 2000


@dataclass(frozen=True)
class Selection:
    """Which pairs are exported: by default, every labelled one."""

    wanted: Filter = Filter()  # noqa: RUF009, as it is frozen
    split: str = ""
    votes: bool = False  # a row for each label that stands, in place of the current one

    def histories(self, store: LabelStore) -> Iterator[History]:
        return all_matches(store.database, self.wanted, self.split)

    def rows(self, store: LabelStore, inventory: Inventory) -> Iterator[Row]:
        if self.wanted == Filter():  # much faster than reading whole histories
            for event, tied in store.current_with_ties(votes=self.votes, split=self.split):
                yield self._row(event, tied, inventory)
        else:
            for history in self.histories(store):
                yield from self.rows_of(history, inventory)

    def rows_of(self, history: History, inventory: Inventory) -> list[Row]:
        if (current := history.current()) is None:
            row = history.pair.as_row() | {"split": history.split, OUR_PAIR: history.id}
            return [without_marks(row, inventory)]
        events = [event for event, _ in history.standing()] if self.votes else [current]
        return [self._row(event, history.tied_votes(), inventory) for event in events]

    def _row(self, event: LabelEvent, tied: list[Label], inventory: Inventory) -> Row:
        rivals = [] if self.votes else [vote for vote in tied if vote != event.label]
        return as_row(event, inventory, rivals) | (dispute_keys(rivals) if tied else {})


def export_labels(
    store: LabelStore,
    path: Path,
    *,
    votes: bool = False,
    split: str = "",
    wanted: Filter | None = None,
) -> int:
    """Returns the number of rows."""
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise TsunagiError(
            f"Can't write {path.name}: use {', '.join(FORMATS)}, or choose another --format.",
            f"{path.name} には書き出せません。{'、'.join(FORMATS)} を使ってください。",
        )
    inventory = store.inventory_file.current()
    written = 0

    def rows() -> Iterator[Row]:
        nonlocal written
        for row in Selection(wanted or Filter(), split, votes).rows(store, inventory):
            written += 1
            yield row

    if suffix == ".jsonl":
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(_every_type_early(rows(), path.parent))
    else:
        columns = table_columns(inventory)
        TABLE_WRITERS[suffix](path, chain([columns], (_as_cells(row, columns) for row in rows())))
    return written


def as_row(event: LabelEvent, inventory: Inventory, rivals: Sequence[Label] = ()) -> Row:
    """It also defines the user's own connectives of `rivals`, the votes that travel in it."""
    label = event.label
    assert label is not None
    row: Row = {"first": label.pair.first, "second": label.pair.second}
    row |= {name: getattr(label, name) for name in LABEL_KEYS}
    used = {stored["word"]: stored for each in (label, *rivals) for stored in each.definitions}
    row["definitions"] = [
        definition_of(inventory[word]) if word in inventory else stored
        for word, stored in used.items()
    ]
    row["split"] = event.split
    taken = (*row, inventory.label_key)
    if extra := {key: value for key, value in label.pair.extra.items() if key not in taken}:
        row = without_marks(row | extra, inventory)
    return with_label_key(row, inventory)


def _every_type_early(rows: Iterator[Row], folder: Path) -> Iterator[str]:
    """JSON lines. The first row to show each key and type comes within the file's opening rows.

    `datasets` fixes its columns by the first 10 MB, and fails on a later row that doesn't fit.
    """
    seen: set[object] = set()
    with TemporaryFile("w+", encoding="utf-8", newline="\n", dir=folder) as later:
        for number, row in enumerate(rows):
            types = set(_types_in(row))
            if number < _OPENING_ROWS or not types <= seen:
                seen |= types
                yield to_json(row) + "\n"
            else:
                later.write(to_json(row) + "\n")
        later.seek(0)
        yield from later


def _types_in(value: dict[str, Any] | list[Any], path: object = None) -> Iterator[object]:
    items = value.items() if isinstance(value, dict) else ((None, item) for item in value)
    for key, item in items:
        yield path, key, type(item)
        if item and isinstance(item, (dict, list)):
            yield from _types_in(item, (path, key))


def table_columns(inventory: Inventory) -> list[str]:
    return list(with_label_key(dict.fromkeys(_COLUMNS), inventory))


def in_columns(row: Row, columns: list[str]) -> Row:
    """`row` is used up. What a column can't hold as it is becomes JSON."""
    cells = {name: row.pop(name, None) for name in columns[: columns.index("split") + 1]}
    cells |= {
        k: row.pop(k) for k in ("source", "document") if isinstance(row.get(k), str) and row[k]
    }
    if row.get("disputed") is True:
        cells |= {name: row.pop(name, None) for name in DISPUTE_KEYS}
    cells["extra"] = row
    for name in "definitions", "tied_with", "extra":
        cells[name] = to_json(cells[name]) if cells.get(name) else None
    return cells


def _as_cells(row: Row, columns: list[str]) -> list[str]:
    cells = in_columns(row, columns)
    cells["also_fits"] = "、".join(cells["also_fits"] or ())
    return ["" if cells.get(name) is None else str(cells[name]) for name in columns]
