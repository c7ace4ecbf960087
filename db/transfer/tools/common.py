"""What the exports of all annotation tools have in common."""

from typing import Any

from connective.errors import TsunagiError
from connective.formats.tables.rows import Row
from connective.japanese.sentences import split_sentences
from connective.pairs import label_words, refusals_in

# The label that a tool's user turned down or skipped. A row with this key gives no label.
REJECTED = "rejected_connective"


def from_one_text(row: Row) -> Row:
    """doccano, and often Prodigy, show the two sentences as one text."""
    if "first" in row or "second" in row or not isinstance(row.get("text"), str):
        return row
    lines = [line.strip() for line in row["text"].replace("\t", "\n").splitlines() if line.strip()]
    sentences = lines if len(lines) > 1 else split_sentences(row["text"])
    if len(sentences) != 2:
        raise TsunagiError(
            f'"text" must be two sentences or two lines, not {len(sentences):,}.',
            f'"text" は2文か2行にしてください（今は{len(sentences):,}）。',
        )
    return row | {"first": sentences[0], "second": sentences[1]}


def without_refused_label(row: Row) -> Row:
    if not (marks := refusals_in(row)):
        return row
    # The marks are renamed, or they would disown the label that the pair is given here later.
    kept = {f"imported_{key}" if key in marks else key: row[key] for key in row}
    return kept | {"connective": None, REJECTED: "、".join(label_words(row.get("connective")))}


def objects_in(row: Row, key: str) -> list[Row]:
    value: Any = row.get(key) or []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise TsunagiError(
            f'"{key}" must be a list of objects.', f'"{key}" はオブジェクトのリストにしてください。'
        )
    return value
