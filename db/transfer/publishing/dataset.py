"""A Hugging Face dataset: a Parquet file for each split, and a card that says what they hold."""

import shutil
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from connective.errors import TsunagiError
from connective.evaluation.agreement import Unit, agreement
from connective.formats.markdown_text import as_markdown
from connective.formats.tables.rows import Row
from connective.inventories.inventory import Inventory
from db.labels.history import History
from db.labels.store import LabelStore
from db.transfer.exporting import Selection, in_columns, table_columns
from db.transfer.publishing.pseudonyms import Pseudonyms

# The Hub's own name for dev is validation.
_SPLITS = {"train": "train", "dev": "validation", "test": "test"}
_WRITTEN_TOGETHER = 20_000  # pairs
_NO_LABEL = "(no label)"
_PSEUDONYMOUS = "Annotators have numbers in place of their names, and their notes are left out.\n"


@dataclass
class _Tally:
    rows: Counter[tuple[str, str]] = field(default_factory=Counter)  # by split and label
    origins: Counter[str] = field(default_factory=Counter)
    annotators: set[str] = field(default_factory=set)
    shared: list[Unit] = field(default_factory=list)  # the votes on pairs that have several
    ruled: int = 0
    tied: int = 0

    def note_votes(self, history: History) -> None:
        votes = {label.annotator: label.connective for _, label in history.votes()}
        self.annotators |= votes.keys()
        self.shared += [votes] * (len(votes) > 1)
        self.ruled += bool(history.ruling())
        self.tied += bool(history.tied_votes())

    def in_split(self, split: str) -> int:
        return sum(count for (its, _), count in self.rows.items() if its == split)


def write_dataset(
    store: LabelStore, selection: Selection, folder: Path, names_and_notes: bool = False
) -> int:
    """Returns the number of rows. A folder that holds anything is left alone."""
    folder, inventory = folder.resolve(), store.inventory_file.current()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise TsunagiError(
            f"{folder} exists already. Name a new folder, or an empty one.",
            f"{folder} はすでにあります。新しいフォルダか、空のフォルダを指定してください。",
        )
    pseudonyms, title = Pseudonyms(store.database), store.database.settings.project
    published = dict if names_and_notes else pseudonyms.published
    if not names_and_notes and pseudonyms.names_someone(title):
        title = "Pairs of Japanese sentences"
    draft = folder.with_name(f".{uuid.uuid4().hex}")
    try:
        (draft / "data").mkdir(parents=True)
        histories = selection.histories(store)
        tally = _write_splits(histories, selection, inventory, draft / "data", published)
        if not tally.rows:
            raise TsunagiError("There is no pair to export.", "書き出す文の組がありません。")
        card = _card(title, tally, inventory, selection.votes, names_and_notes)
        (draft / "README.md").write_text(card, encoding="utf-8", newline="\n")
        folder.mkdir(exist_ok=True)
        for name in "data", "README.md":
            (draft / name).rename(folder / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return tally.rows.total()


def _write_splits(
    histories: Iterable[History],
    selection: Selection,
    inventory: Inventory,
    folder: Path,
    published: Callable[[Row], Row],
) -> _Tally:
    try:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter
    except ImportError as error:
        raise TsunagiError(
            "Parquet needs pyarrow: pip install 'tsunagi[parquet]'.",
            "Parquet には pyarrow が必要です: pip install 'tsunagi[parquet]'",
        ) from error
    types = dict.fromkeys(("blind", "adjudicated", "disputed"), pa.bool_())
    types |= {"also_fits": pa.list_(pa.string()), "model_probability": pa.float64()}
    columns, tally, left = table_columns(inventory), _Tally(), iter(histories)
    schema = pa.schema([(name, types.get(name, pa.string())) for name in columns])
    writers: dict[str, Any] = {}
    with ExitStack() as stack:
        while some := list(islice(left, _WRITTEN_TOGETHER)):
            splits: dict[str, list[Any]] = {}
            for history in some:
                tally.note_votes(history)
                for row in selection.rows_of(history, inventory):
                    cells = in_columns(published(row), columns)
                    cells["disputed"] = bool(cells.get("disputed"))
                    tally.rows[history.split, cells[inventory.label_key] or _NO_LABEL] += 1
                    tally.origins[cells["origin"] or _NO_LABEL] += 1
                    splits.setdefault(history.split, []).append(cells)
            for split, rows in splits.items():
                if split not in writers:
                    writer = ParquetWriter(folder / f"{split}.parquet", schema)
                    writers[split] = stack.enter_context(writer)
                writers[split].write_table(pa.Table.from_pylist(rows, schema))
    return tally


def _card(title: str, tally: _Tally, inventory: Inventory, every_vote: bool, is_named: bool) -> str:
    splits, key = [split for split in _SPLITS if tally.in_split(split)], inventory.label_key
    files = "".join(f"  - split: {_SPLITS[s]}\n    path: data/{s}.parquet\n" for s in splits)
    totals = Counter[str]()
    for (_, label), count in tally.rows.items():
        totals[label] += count
    counts = [
        (label, *(tally.rows[split, label] for split in splits), total)
        for label, total in totals.most_common()
    ]
    counts.append(("All", *map(tally.in_split, splits), totals.total()))
    a_row = "one vote, ruling or mined label" if every_vote else "one pair with its current label"
    return f"""---
language:
- ja
task_categories:
- text-classification
tags:
- discourse
configs:
- config_name: default
  data_files:
{files}---

# {as_markdown(title)}

Pairs of Japanese sentences, labelled with the {inventory.label_noun} \
between them, and exported by Tsunagi.
A row is {a_row}. The sentences are `first` and `second`, the label is
`{key}`, and `also_fits` lists other acceptable answers. `origin` is `mined` where the label is the
word that the text's author wrote. `extra` holds any other keys, as JSON.
{"" if is_named else _PSEUDONYMOUS}
A hash of each pair's document, or else of its text, fixes its split, so a later export keeps it.

## Counts

{_table((key, *(_SPLITS[split] for split in splits), "total"), counts)}

{_table(("origin", "rows"), tally.origins.most_common())}

## Agreement

{_agreement(tally, inventory)}

## Source and licence

Not stated. Say here where the text comes from, and on what terms it may be used.
"""


def _agreement(tally: _Tally, inventory: Inventory) -> str:
    people = f"Annotators: {len(tally.annotators):,}."
    if not tally.shared:
        return f"{people} No pair has votes from two of them, so agreement can't be measured."

    def group_of(word: str) -> str:
        return inventory.group_of(word) if word in inventory else word

    alphas = agreement(tally.shared).alpha, agreement(tally.shared, group_of).alpha
    by_label, by_group = ("undefined" if a is None else f"{a:.3f}" for a in alphas)
    rows = [
        ("Pairs with two votes or more", len(tally.shared)),
        ("Of those, unanimous", sum(len({*votes.values()}) == 1 for votes in tally.shared)),
        ("Krippendorff's α, by label", by_label),
        ("Krippendorff's α, by group", by_group),
        ("Pairs settled by a ruling", tally.ruled),
        ("Pairs whose votes are still tied", tally.tied),
    ]
    return f"{people}\n\n{_table(('measure', 'value'), rows)}"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = ([f"{c:,}" if isinstance(c, int) else as_markdown(str(c)) for c in row] for row in rows)
    lines = header, ["---", *["---:"] * (len(header) - 1)], *cells
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
