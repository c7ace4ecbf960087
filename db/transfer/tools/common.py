"""What the exports of all annotation tools have in common."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from connective.errors import TsunagiError
from connective.formats.tables.rows import Headers, Row
from connective.inventories.inventory import Inventory
from connective.japanese.sentences import split_sentences
from connective.pairs.pair import label_words, refusals_in

# The label that a tool's user turned down or skipped. A row with this key gives no label.
REJECTED = "rejected_connective"
# A pair that went from here to a tool has its number under this key, and comes back uncut.
OUR_PAIR = "tsunagi_pair"
# Marks the row of a label that went to a tool with its pair, and has only come back.
CARRIED = "tsunagi_carried"
# Marks an answer under the key that our label went along in, where the tool may have left ours.
MAY_BE_CARRIED = "tsunagi_may_be_carried"
# Marks a row whose tool sorted its several labels, so that the first need not be the best.
BY_SPELLING = "tsunagi_by_spelling"

Judgements = list[Row | TsunagiError]

_SEPARATOR = re.compile(r"\t|\[SEP\]|</s>|\|\|\|")


@dataclass(frozen=True)
class ToolFile:
    """What a tool's module may know beside the row in hand."""

    stem: str
    headers: Headers
    inventory: Inventory
    named: Collection[str] = ()  # the keys whose headers the user gave

    def is_label(self, value: object) -> bool:
        """Whether `value` is one or more of this project's labels."""
        try:
            return bool([self.inventory.label_for(word) for word in label_words(value)])
        except TsunagiError:
            return False


def sentences_in(text: str) -> list[str]:
    lines = [line.strip() for line in _SEPARATOR.sub("\n", text).splitlines() if line.strip()]
    return lines if len(lines) > 1 else split_sentences("".join(lines))


def from_one_text(row: Row) -> Row:
    """doccano, and often the others, show the two sentences as one text."""
    if "first" in row or "second" in row or not isinstance(row.get("text"), str):
        return row
    if len(sentences := sentences_in(row["text"])) != 2:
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


def without(row: Row, *keys: str) -> Row:
    return {key: value for key, value in row.items() if key not in keys}


def the_label(answers: Row, file: ToolFile) -> str | None:
    """Which of a form's answers is the label: the one so named, or one that holds our labels."""
    names = [name for name in answers if file.headers.name_of(name) == "connective"]
    if not names and "connective" not in file.named:
        names = [name for name in answers if file.is_label(answers[name])] or list(answers)
    if len(names) > 1:
        raise several_labels(names)
    return names[0] if names else None


def several_labels(names: list[str]) -> TsunagiError:
    listed = ", ".join(name[:40] for name in names[:5])
    return TsunagiError(
        f"Several fields could be the label ({listed}). Choose one with --columns label=NAME.",
        f"ラベルになりうる項目が複数あります（{listed}）。ラベルの列を指定してください。",
    )


def as_time(value: object) -> object:
    """Some tools count seconds since 1970. Anything else is for `LabelDetails` to judge."""
    is_seconds = isinstance(value, int | float) and 0 < value < 1e11
    return datetime.fromtimestamp(float(str(value)), UTC).isoformat() if is_seconds else value


def objects_in(row: Row, key: str) -> list[Row]:
    value: Any = row.get(key) or []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise TsunagiError(
            f'"{key}" must be a list of objects.', f'"{key}" はオブジェクトのリストにしてください。'
        )
    return value
