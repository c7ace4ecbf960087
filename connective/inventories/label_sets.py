"""A project's own labels, such as a treebank's discourse relations, in place of connectives."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from connective.data import DATA
from connective.errors import TsunagiError
from connective.formats.tables.rows import Columns, Row, read_rows, write_csv
from connective.inventories.candidates import parse_candidates
from connective.inventories.inventory import (
    BETWEEN_ITEMS,
    NO_CONNECTIVE,
    Connective,
    Inventory,
    InventoryName,
    shipped_inventory,
)
from connective.japanese.links import links
from connective.japanese.text import fold

MAX_LABELS = 100
PRESETS = {file.stem: file for file in sorted((DATA / "label-sets").glob("*.csv"))}

_KEYS = "1234567890qwertyiopadfghjklzxcvbnm"  # S and U are skip and undo
_COLUMNS: Columns = {
    "label": ("ラベル",),
    "group": ("グループ",),
    "gloss": ("説明",),
    "gloss_ja": (),
    "key": ("キー",),
    "connectives": ("connective", "接続詞"),
    "was": ("旧名",),
    "null": (),
}
_DIRECTED = re.compile(r"(.+)\((順方向|逆方向|方向なし)\)")  # as KWDLC writes its labels
_MARKS = {"○": "yes", "〇": "yes", "はい": "yes", "いいえ": "no", "x": "yes", "": "no"}
_EXPECTED = {
    "label": ("1 to 60 characters, with no 、", "「、」を含まない1〜60文字"),
    "group": ("up to 60 characters", "60文字以内"),
    "null": ("yes or empty", "yes か空欄"),
    "key": ("one digit or letter, but not S or U", "S と U 以外の英数字1文字"),
}


@dataclass(frozen=True)
class LabelClass(Connective):
    """`word` is the label, and `relation` its group."""

    key: str = ""
    connectives: tuple[str, ...] = ()  # those that express it
    links: tuple[str, ...] = ()  # and the links that do. A word such as が is in both.
    is_null: bool = False

    @property
    def cues(self) -> list[str]:
        return list(dict.fromkeys([*self.connectives, *self.links]))


class LabelSet(Inventory):
    is_in_text = has_links = takes_candidates = False
    label_key, label_noun = "label", "relation"
    # A column of connectives is only carried along.
    label_columns: ClassVar[Columns] = {
        "connective": ("label", "labels", "ラベル"),
        "imported_connective": ("connective",),
    }
    after_label = " "
    special_labels = ()

    def __init__(
        self, classes: Iterable[LabelClass], renamed: Mapping[str, str] | None = None
    ) -> None:
        """`renamed` gives today's name for each former one."""
        self.classes, self._renamed = list(classes), dict(renamed or {})
        super().__init__(self.classes, "labels")
        self.own_labels = self.words
        self.null_label = next((each.word for each in self.classes if each.is_null), None)
        self.definition = str([(each.cues, each.is_null) for each in self.classes])
        self.longest_first = ()  # no label is taken off the start of a sentence
        self._by_folded = {_folded(old): new for old, new in self._renamed.items()}
        self._by_folded |= {_folded(word): word for word in self.words}

    @property
    def keys(self) -> dict[str, str]:
        """Each label's key on the page. Those that name none take the free ones, while any last."""
        free = iter([key for key in _KEYS if all(key != each.key for each in self.classes)])
        return {each.word: each.key or next(free, "") for each in self.classes}

    @property
    def is_for_clauses(self) -> bool:
        """Whether a label lists a link that can't be taken for a connective."""
        return any(link not in each.connectives for each in self.classes for link in each.links)

    def keys_for(self, bars: Iterable[str]) -> dict[str, str]:
        return {label: key for label, key in self.keys.items() if key}

    def group_beside(self, word: str) -> str:
        return "" if self.group_of(word) in word else self.group_of(word)

    def is_own(self, word: str) -> bool:
        return False

    def with_own(self, new: Sequence[Connective]) -> "LabelSet":
        return self

    def before_label(self, first: str, label: str) -> str:
        """It may be a clause, which a full stop would turn into a sentence."""
        return first.strip()

    def joined(self, first: str, label: str, second: str) -> str:
        return f"{self.before_label(first, label)}〔{label}〕{second.strip()}"

    def labels_in(self, cell: str) -> list[str]:
        """A label may hold spaces, and any separator but 、."""
        parts = ([p] if p.strip() in self else BETWEEN_ITEMS.split(p) for p in cell.split("、"))
        return [label.strip(" []'\"") for labels in parts for label in labels]

    def select(self, name: InventoryName) -> "LabelSet":
        return self

    def current_name(self, name: str) -> str | None:
        """Of the label that has or had this name, in any letter case."""
        return self._by_folded.get(_folded(name))

    def former_names(self, label: str) -> list[str]:
        return [old for old, new in self._renamed.items() if new == label]

    def direction_in(self, written: object) -> str:
        directed = _DIRECTED.fullmatch(word := _tidied(written))
        return directed[2] if directed and not self.current_name(word) else ""

    def label_for(self, written: object) -> str:
        word, direction = _tidied(written), self.direction_in(written)
        if label := self.current_name(word.removesuffix(f"({direction})") if direction else word):
            return label
        listed = ", ".join(self.words[:20]) + ", …" * (len(self) > 20)
        raise TsunagiError(
            f"{word[:60]!r} isn't one of this project's labels: {listed}.",
            f"{word[:60]!r} はこのプロジェクトのラベルではありません（{listed}）。",
        )

    def write(self, path: Path) -> None:
        def cells(c: LabelClass) -> list[str]:
            group = c.relation * (c.relation != c.word)  # left empty, it follows a rename
            lists = " ".join(c.cues), "、".join(self.former_names(c.word))
            return [c.word, group, c.gloss_en, c.gloss_ja, c.key, *lists, "yes" * c.is_null]

        write_csv(path, [list(_COLUMNS), *map(cells, self.classes)])


def _tidied(written: object) -> str:
    """Folded word by word, since the spaces in Cause à effet are part of the name."""
    words = unicodedata.normalize("NFKC", str(written)).split()
    return " ".join(filter(None, map(fold, words))).strip("、。 ")


def _folded(name: str) -> str:
    """What two spellings of one name share. A cell that lists labels loses their outer marks."""
    word = fold(name).strip("、。").casefold()
    return word.strip(" []'\"") or word


_Name = Annotated[str, Field(max_length=60), BeforeValidator(_tidied)]
_Gloss = Annotated[str, Field(max_length=300), BeforeValidator(lambda v: str(v).strip())]


class _LabelRow(BaseModel):
    label: Annotated[_Name, Field(pattern="^[^、]+$")]
    group: _Name = ""
    gloss: _Gloss = ""
    gloss_ja: _Gloss = ""
    key: Annotated[
        str, Field(pattern=f"^[{_KEYS}]?$"), BeforeValidator(lambda v: fold(str(v)).lower())
    ] = ""
    null: Annotated[
        bool, BeforeValidator(lambda v: _MARKS.get(mark := fold(str(v)).lower(), mark))
    ] = False


def read_label_set(path: Path) -> LabelSet:
    labels = _as_written(path)
    _, row = next(read_rows(path, _COLUMNS, ["label"], keep_empty=True))
    says_which_is_null = labels.null_label or (isinstance(row, dict) and "null" in row)
    return labels if says_which_is_null else _completed_from_presets(labels)


@cache
def discourse_relations() -> LabelSet:
    """Those that a relation probe tells apart. Stored probes depend on their order."""
    return read_label_set(PRESETS["kwdlc"])


@cache
def _presets() -> list[LabelSet]:
    return [_as_written(file) for file in PRESETS.values()]


def _completed_from_presets(labels: LabelSet) -> LabelSet:
    """For a file with no `null` column, such as one that an earlier release made from a preset.

    A row with a preset's gloss gains that row's links and spellings. The null label is the first
    with the gloss or any spelling of a preset's.
    """
    classes = {each.word: each for each in labels.classes}
    renamed = {old: word for word in classes for old in labels.former_names(word)}
    for preset in _presets():
        for known in preset.classes:
            word = next((c.word for c in labels.classes if c.gloss_en == known.gloss_en), None)
            if word:
                own = classes[word]
                none = [
                    w for w in known.connectives if w == NO_CONNECTIVE and w not in own.connectives
                ]
                listed = tuple(w for w in links() if w in (*own.links, *known.links))
                classes[word] = replace(own, connectives=(*own.connectives, *none), links=listed)
                spellings = (s for s in preset.former_names(known.word) if s not in classes)
                renamed = dict.fromkeys(spellings, word) | renamed
            names = known.word, *preset.former_names(known.word)
            word = word or next(filter(None, map(labels.current_name, names)), None)
            if word and known.is_null and not any(each.is_null for each in classes.values()):
                classes[word] = replace(classes[word], is_null=True)
    return LabelSet(classes.values(), renamed)


def _as_written(path: Path) -> LabelSet:
    classes: list[LabelClass] = []
    renamed: dict[str, str] = {}
    for line, row in read_rows(path, _COLUMNS, ["label"]):
        try:
            classes.append(_parse(row, classes))
            for old in _former_names(row):
                if (other := renamed.setdefault(old, classes[-1].word)) != classes[-1].word:
                    raise TsunagiError(
                        f"{old} is the former name of {other} already.",
                        f"「{old}」はすでに「{other}」の旧名です。",
                    )
        except TsunagiError as error:
            raise error.at(f"{path.name}:{line}") from error
    if len(classes) < 2:
        raise TsunagiError(
            f"{path.name} needs two labels or more.", f"{path.name} にはラベルが二つ以上必要です。"
        )
    return LabelSet(classes, renamed)


def rows_in(path: Path) -> list[Row]:
    """With all their columns, so that an edit can write them back."""
    rows = read_rows(path, _COLUMNS, ["label"], keep_empty=True)
    return [row for _, row in rows if isinstance(row, dict)]


def rename_in_file(path: Path, old: str, new: str) -> None:
    """The row may have its new name already. Its old one goes under `was`, and all else stays."""
    labels, new = read_label_set(path), _tidied(new)
    name = labels.label_for(old if labels.current_name(old) else new)
    kept = [row | {"was": row.get("was", "")} for row in rows_in(path)]
    row = kept[labels.words.index(name)]
    former = dict.fromkeys([*_former_names(row), name if name != new else old])
    if [c.word for c in labels.classes if c.relation == name] == [name] and row.get("group"):
        row["group"] = ""  # a group of its own takes its new name too
    row |= {"label": new, "was": "、".join(word for word in former if word != new)}
    classes: list[LabelClass] = []
    for each in kept:  # a name that the file can't have is refused before it is written
        classes.append(_parse(each, classes))
    write_csv(path, [list(row), *(list(each.values()) for each in kept)])


def _former_names(row: Row | TsunagiError) -> list[str]:
    written = row.get("was") if isinstance(row, dict) else None
    return [name for part in str(written or "").split("、") if (name := _tidied(part))]


def _parse(row: Row | TsunagiError, earlier: list[LabelClass]) -> LabelClass:
    if isinstance(row, TsunagiError):
        raise row
    if len(earlier) == MAX_LABELS:
        raise TsunagiError(
            f"The limit is {MAX_LABELS} labels.", f"ラベルは{MAX_LABELS}個までです。"
        )
    try:
        cells = _LabelRow.model_validate({key: v for key, v in row.items() if v is not None})
    except ValidationError as error:
        column = str(error.errors()[0]["loc"][0])
        en, ja = _EXPECTED.get(column, ("up to 300 characters", "300文字以内"))
        raise TsunagiError(
            f'"{column}" must be {en}.', f'"{column}" は{ja}にしてください。'
        ) from error
    for other in earlier:
        if _folded(other.word) == _folded(cells.label):
            raise TsunagiError(
                f"{cells.label} is listed twice.", f"「{cells.label}」が二度あります。"
            )
        if cells.null and other.is_null:
            raise TsunagiError(
                f"{other.word} is the null label already, and there can be only one.",
                f"null にできるラベルは一つだけで、すでに「{other.word}」があります。",
            )
        if cells.key and other.key == cells.key:
            raise TsunagiError(
                f"{other.word} has the key {cells.key} already.",
                f"キー {cells.key} は「{other.word}」が使っています。",
            )
    group, cues = cells.group or cells.label, parse_candidates(row.get("connectives"))
    return LabelClass(
        cells.label,
        next((c.relation for c in earlier if _folded(c.relation) == _folded(group)), group),
        gloss_ja=cells.gloss_ja,
        gloss_en=cells.gloss,
        key=cells.key,
        connectives=tuple(w for w in cues if w in shipped_inventory() or w not in links()),
        links=tuple(w for w in links() if w in cues),
        is_null=cells.null,
    )
