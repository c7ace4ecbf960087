"""A label set as the rows of its file, which is how the page makes and changes one."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from connective.errors import TsunagiError
from connective.formats.tables.rows import Row, write_csv
from connective.inventories.label_sets import LabelSet, read_label_set, rows_in


def rows_of(labels: LabelSet) -> list[Row]:
    with TemporaryDirectory() as folder:
        labels.write(file := Path(folder, "labels.csv"))
        return rows_in(file)


def label_set_of(rows: Sequence[Row]) -> LabelSet:
    """They are read as a file, so that the same rules hold however the labels were given."""
    if len(rows) < 2:
        raise TsunagiError("A project needs two labels or more.", "ラベルは二つ以上必要です。")
    with TemporaryDirectory() as folder:
        _write(file := Path(folder, "labels.csv"), rows)
        try:
            return read_label_set(file)
        except TsunagiError as error:
            cause = error.__cause__  # without its line in a file that the user never saw
            raise (cause if isinstance(cause, TsunagiError) else error) from None


def add_to_file(path: Path, label: str, gloss: str) -> None:
    """The other rows keep all their columns."""
    if not label.strip():
        raise TsunagiError("Give the label a name.", "ラベルの名前を入力してください。")
    rows = [*rows_in(path), {"label": label.strip(), "gloss": gloss.strip()}]
    label_set_of(rows)  # what the file can't have is refused before it is written
    _write(path, rows)


def mark_null_in_file(path: Path, null: str | None) -> None:
    labels, rows = _in_full(path)
    null = null and labels.label_for(null)
    _write(path, [row | {"null": "yes" * (word == null)} for word, row in rows.items()])


def list_cues_in_file(path: Path, label: str, cues: str) -> None:
    labels, rows = _in_full(path)
    rows[labels.label_for(label)]["connectives"] = cues.strip()
    label_set_of(list(rows.values()))
    _write(path, list(rows.values()))


def _in_full(path: Path) -> tuple[LabelSet, dict[str, Row]]:
    """Each label's row, with what it takes from a preset while the file has no `null` column."""
    labels = read_label_set(path)
    return labels, {
        word: row | {name: full[name] for name in ("connectives", "was", "null")}
        for word, row, full in zip(labels.words, rows_in(path), rows_of(labels), strict=True)
    }


def _write(path: Path, rows: Sequence[Row]) -> None:
    header = list(dict.fromkeys(key for row in rows for key in row))
    write_csv(path, [header, *([row.get(key, "") for key in header] for row in rows)])
