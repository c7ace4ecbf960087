"""Any file of labelled text, as a task to fine-tune on."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from connective.errors import TsunagiError
from connective.formats.tables.rows import Columns, Row, is_json, read_cells, read_rows
from connective.japanese.text import fold, is_japanese, is_whole
from connective.pairs.pair import PAIR_COLUMNS, digest

_COLUMNS: Columns = {
    "text": ("first", "sentence", "review", "本文", "文", "テキスト", *PAIR_COLUMNS["first"]),
    "second": PAIR_COLUMNS["second"],
    "label": ("connective", "class", "category", "sentiment", "接続詞", "ラベル"),
    "split": (),
    "document": (),
}
_SPLITS = {"train", "dev", "valid", "validation", "test"}
_MOST_LABELS = 200


class Example(NamedTuple):
    text: str
    second: str  # empty, unless the task is about pairs
    label: str


@dataclass(frozen=True)
class Task:
    name: str
    train: list[Example]
    test: list[Example]

    @property
    def labels(self) -> list[str]:
        return sorted({example.label for example in self.train})

    def sample(self, size: int, seed: int) -> "Task":
        """With `size` training examples, drawn at random but with every label that fits."""
        if size >= len(self.train):
            return self
        shuffled = random.Random(seed).sample(self.train, len(self.train))
        one_of_each = list({example.label: example for example in shuffled}.values())
        rest = [example for example in shuffled if example not in one_of_each]
        return Task(self.name, [*one_of_each, *rest][:size], self.test)

    def validation(self) -> "Task":
        """The training examples alone, a fifth of them held out: for choosing settings."""
        shuffled = random.Random(0).sample(self.train, len(self.train))
        held = max(1, len(shuffled) // 5)
        return Task(self.name, shuffled[held:], shuffled[:held])


def read_task(path: Path, test: Path | None = None, most: int = 4000) -> Task:
    """At most `most` examples on each side.

    Without a `test` file, the rows whose `split` isn't "train" test or, failing that, a fifth.
    With one, only its labels are trained on.
    """
    rows = list(_read(path))
    if test:
        held = [example for example, _ in _read(test)]
        labels = {example.label for example in held}
        train = [example for example, _ in rows if example.label in labels]
    else:
        train, held = ([e for e, trains in rows if trains == side] for side in (True, False))
    tested = {example[:2] for example in held}
    train = [example for example in train if example[:2] not in tested]
    # Evening out one side of a single file would test on another mix of labels than was learned.
    train = _evenly(train, most) if test else _in_hash_order(train)[:most]
    task = Task(path.name.partition(".")[0], train, _in_hash_order(held)[:most])
    if not task.test or not 2 <= len(task.labels) <= _MOST_LABELS:
        raise TsunagiError(
            f"{path.name} gives {len(task.train):,} examples of {len(task.labels):,} labels to "
            f"train on and {len(task.test):,} to test. A task needs both, and 2 to {_MOST_LABELS} "
            "labels."
        )
    return task


def _read(path: Path) -> Iterator[tuple[Example, bool]]:
    """Each example, and whether it is for training."""
    for line, row in _rows(path):
        if isinstance(row, TsunagiError):
            raise row.at(f"{path.name}:{line}")
        text, second, label, split = (
            "" if row.get(name) is None else fold(str(row[name]))
            for name in ("text", "second", "label", "split")
        )
        if not (text and label):
            raise TsunagiError(f'{path.name}:{line}: There is no "{"label" if text else "text"}".')
        if not is_whole(text + second + label):
            raise TsunagiError(f"{path.name}:{line}: The row holds a broken character.")
        by_hash = digest(str(row.get("document") or text + second)) % 5 > 0
        yield Example(text, second, label), split.lower() == "train" if split else by_hash


def _rows(path: Path) -> Iterator[tuple[int, Row | TsunagiError]]:
    if not is_json(path):
        records = [(line, cells) for line, cells in read_cells(path) if any(cells)]
        if columns := _columns_without_header([cells for _, cells in records]):
            return ((n, {name: cells[i] for name, i in columns.items()}) for n, cells in records)
    return read_rows(path, _COLUMNS, ["text", "label"])


def _columns_without_header(records: Sequence[list[str]]) -> dict[str, int] | None:
    """The one column of Japanese is the text, and the one with fewest values is the label.

    None if the first row is a header, which shows in that its "label" never comes again.
    """
    if len(set(map(len, records))) != 1:
        return None
    values = [set(column) for column in zip(*records, strict=True)]
    texts = [
        i
        for i, column in enumerate(values)
        if len(column) > len(records) / 2 and sum(map(is_japanese, column)) > len(column) / 2
    ]
    splits = [i for i, column in enumerate(values) if column <= _SPLITS]
    others = sorted(
        (len(column), i)
        for i, column in enumerate(values)
        if len(column) > 1 and i not in texts + splits
    )
    if len(texts) != 1 or not others or (len(others) > 1 and others[0][0] == others[1][0]):
        return None
    label = others[0][1]
    if all(cells[label] != records[0][label] for cells in records[1:]):
        return None
    return {"text": texts[0], "label": label} | ({"split": splits[0]} if splits else {})


def _in_hash_order(examples: Sequence[Example]) -> list[Example]:
    return sorted(examples, key=lambda example: digest(example.text + example.second))


def _evenly(examples: Sequence[Example], most: int) -> list[Example]:
    """The labels in turn, so that a cap falls on the common ones."""
    buckets: dict[str, list[Example]] = {}
    for example in _in_hash_order(examples):
        buckets.setdefault(example.label, []).append(example)
    return [example for turn in zip_longest(*buckets.values()) for example in turn if example][
        :most
    ]
