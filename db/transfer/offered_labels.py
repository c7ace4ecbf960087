"""The labels that a file offers for a new project: those that it lists, or that its pairs have."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from connective.errors import TsunagiError
from connective.formats.tables.rows import MissingColumnError, Row, likely_headers, read_rows
from connective.inventories.label_editing import rows_of
from connective.inventories.label_sets import MAX_LABELS, LabelSet, read_label_set
from connective.japanese.text import fold
from connective.pairs.pair import label_words
from db.transfer.label_rows import LABEL_COLUMNS
from db.transfer.sources import Source
from db.transfer.tools.common import ToolFile
from db.transfer.tools.label_studio import choices_in
from db.transfer.tools.registry import plain_rows

_LABEL = "label"
_LONGEST_LABEL = 60
_NEVER_LABELS = re.compile(
    "^(imported|rejected|tsunagi)_|(^|_)id$|^(source|document|before|after)$"
)


def offered_labels(
    path: Path, named: Mapping[str, str], scratch: Path | None
) -> dict[str, list[Row]]:
    """The rows of a label set, for each of the file's fields that could be its label."""
    if named:
        return _of_pairs(path, named, scratch)
    try:
        listed = read_label_set(path)
    except TsunagiError as as_a_list:
        try:
            return _of_pairs(path, named, scratch)
        except MissingColumnError:
            if labels := _repeated_labels(path):
                return {_LABEL: [{_LABEL: label} for label in labels]}
            raise as_a_list from None
    # A few pairs with no label in common pass for a list, even where a tool wrote ["Cause"].
    if all(word.startswith(("[", "{")) for word in listed.words):
        with suppress(TsunagiError):
            return _of_pairs(path, named, scratch)
    return {_LABEL: rows_of(listed)}


def labels_by_field(
    path: Path, named: Mapping[str, str], scratch: Path | None, rows: int | None = None
) -> dict[str, list[str]]:
    """In order of appearance. A field that is called label leaves no other to choose."""
    source = Source(path, LabelSet([]), named, scratch)
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for file, _, _, row in islice(source.rows(), rows):
        if source.is_text:
            break
        for field, value in _answers(row, file) if isinstance(row, dict) else ():
            is_label = field == "connective" or file.headers.name_of(field) == "connective"
            labels = found[_LABEL if is_label else field]
            for word in _words(value) if len(labels) <= MAX_LABELS else ():
                labels.setdefault(fold(word).casefold(), word)
    fields = {field: list(labels.values()) for field, labels in found.items() if labels}
    if _LABEL in fields:
        return {_LABEL: fields[_LABEL]}
    return {
        field: labels
        for field, labels in fields.items()
        if 2 <= len(labels) <= MAX_LABELS and max(map(len, labels)) <= _LONGEST_LABEL
    }


def _of_pairs(path: Path, named: Mapping[str, str], scratch: Path | None) -> dict[str, list[Row]]:
    if not (fields := labels_by_field(path, named, scratch)):
        raise TsunagiError(
            f"{path.name} has no column or choice that holds two labels or more.",
            f"{path.name} には、ラベルが二つ以上入った列や選択肢がありません。",
        )
    return {field: [{_LABEL: label} for label in labels] for field, labels in fields.items()}


def _answers(row: Row, file: ToolFile) -> Iterator[tuple[str, object]]:
    if controls := choices_in(row):
        yield from controls.items()
        return
    with suppress(TsunagiError):  # the import will report the row
        for plain in plain_rows(row, file):
            if not isinstance(plain, dict):
                continue
            yield "connective", plain.get("connective")
            also_fits = plain.get("also_fits")
            yield "connective", also_fits.split("、") if isinstance(also_fits, str) else also_fits
            if "annotations" not in row:  # a task's data is what annotators were shown
                others = (
                    k for k in plain if k not in LABEL_COLUMNS and not _NEVER_LABELS.search(k)
                )
                yield from ((key, plain[key]) for key in others)


def _words(value: object) -> Iterable[str]:
    """As they are written, since `label_words` would take the spaces out of Cause à effet."""
    if isinstance(value, dict) or (isinstance(value, str) and value.lstrip().startswith("[")):
        with suppress(TsunagiError):
            return label_words(value)
        return ()
    items = value if isinstance(value, list) else [value]
    return filter(None, (str(item).strip() for item in items if isinstance(item, str | int)))


def _repeated_labels(path: Path) -> list[str]:
    """Of pairs whose sentences are under unknown headers. A list of labels has each only once."""
    counts: Counter[str] = Counter()
    with suppress(TsunagiError):
        if len(likely_headers(path)) >= 3:
            for _, row in read_rows(path, {_LABEL: ("labels", "ラベル")}, [_LABEL]):
                counts.update(_words(row.get(_LABEL)) if isinstance(row, dict) else ())
    spellings = {fold(word).casefold(): word for word in counts}
    return list(spellings.values()) if counts.total() >= 2 * len(spellings) else []
