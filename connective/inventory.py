"""The connectives: the shipped list in data/inventory.csv, and those that users add."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Literal

from filelock import FileLock

from connective.errors import Message, TsunagiError
from connective.formats.tables.rows import Columns, Row, read_rows, write_csv
from connective.japanese.text import check_storable, fold, is_japanese
from connective.settings import Settings

InventoryName = Literal["paper", "extended"]
Prior = Literal["tempered", "balanced", "natural"]

DATA = Path(__file__).parent / "data"
NO_CONNECTIVE = "なし"
SOMETHING_ELSE = "その他"
MAX_OWN_CONNECTIVES = 500
MAX_WORD_CHARACTERS = 30

# The paper's eight groups, then the textbook relations.
GROUPS_IN_ENGLISH = {
    "例示": "example",
    "逆接": "adversative",
    "換言・帰結": "restatement, conclusion",
    "並列・補足": "parallel, aside",
    "継起": "what came next",
    "累加": "escalation",
    "着手": "first step",
    "打ち明け": "disclosure",
    "順接": "result",
    "添加": "addition",
    "対比": "contrast",
    "選択": "alternative",
    "換言": "restatement",
    "補足": "supplement",
    "理由": "reason",
    "順序": "sequence",
    "条件": "condition",
    "転換": "change of topic",
}


@dataclass(frozen=True)
class Connective:
    word: str
    relation: str
    group: str = ""  # the paper's group; only its 21 have one
    register: str = "neutral"
    spelling_of: str = ""
    bare: str = "comma"  # when it counts with no comma after it: see opening.py
    gloss_ja: str = ""
    gloss_en: str = ""

    @property
    def headword(self) -> str:
        return self.spelling_of or self.word

    @property
    def gloss(self) -> Message:
        return Message(self.gloss_en or self.gloss_ja, self.gloss_ja or self.gloss_en)


class Inventory:
    """Candidates in a fixed order, each in one group."""

    def __init__(
        self,
        connectives: Iterable[Connective],
        name: InventoryName | Literal["candidates"] = "extended",
        own: Iterable[Connective] = (),
    ) -> None:
        self.name, self.own = name, list(own)  # `own`: those of them that the user defined
        self._by_word: dict[str, Connective] = {}
        for connective in connectives:
            self._by_word.setdefault(connective.word, connective)
        self.words = list(self._by_word)

    def __iter__(self) -> Iterator[Connective]:
        return iter(self._by_word.values())

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self._by_word

    def __getitem__(self, word: str) -> Connective:
        return self._by_word[word]

    def group_of(self, word: str) -> str:
        return self[word].group if self.name == "paper" else self[word].relation

    @cached_property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(map(self.group_of, self.words)))

    @cached_property
    def headword_indices(self) -> list[int]:
        """For each word, the position of the first of its spellings."""
        first: dict[str, int] = {}
        return [first.setdefault(c.headword, index) for index, c in enumerate(self)]

    @cached_property
    def longest_first(self) -> tuple[str, ...]:
        return tuple(sorted(self.words, key=len, reverse=True))

    def select(self, name: InventoryName) -> "Inventory":
        if name == "extended":
            return self
        if name != "paper":
            raise TsunagiError(f"The inventory is 'paper' or 'extended', not {name!r}.")
        # The paper counts 例えば and たとえば as two connectives.
        return Inventory((replace(c, spelling_of="") for c in self if c.group), "paper")

    def label_for(self, written: object) -> str:
        """The label that `written` means, forgiving spaces and a trailing comma."""
        word = fold(str(written)).strip("、。")
        if word not in self and word not in (NO_CONNECTIVE, SOMETHING_ELSE):
            raise TsunagiError(
                f"{word[:40]!r} isn't a known connective. Add it to your own connectives first.",
                f"{word[:40]!r} は未登録の接続詞です。先に「自分の接続詞」に追加してください。",
            )
        return word


_FIELDS = [field.name for field in fields(Connective)]
_COLUMNS: Columns = dict.fromkeys(_FIELDS, ()) | {
    "word": ("connective", "接続詞"),
    "relation": ("関係", "グループ"),
}


@cache
def shipped_inventory() -> Inventory:
    rows = read_rows(DATA / "inventory.csv", _COLUMNS, ["word"])
    return Inventory(Connective(**row) for _, row in rows if isinstance(row, dict))


def load_inventory(settings: Settings) -> Inventory:
    """The shipped connectives and the user's own, as the file stands now."""
    path = settings.own_connectives
    return _with_own(path, path.read_bytes()) if path.exists() else shipped_inventory()


@lru_cache(maxsize=4)
def _with_own(path: Path, _content: bytes) -> Inventory:
    """A user's definition stands even if the word has been shipped since. The paper's 21 don't."""
    own = Inventory(c for c in read_connectives(path) if c.word not in _paper_words())
    return Inventory({c.word: c for c in (*shipped_inventory(), *own)}.values(), own=own)


def _paper_words() -> list[str]:
    return shipped_inventory().select("paper").words


def read_connectives(path: Path) -> list[Connective]:
    own = []
    for line, row in read_rows(path, _COLUMNS, ["word"]):
        try:
            if isinstance(row, TsunagiError):
                raise row
            own.append(parse_connective(row))
            _check_room(own)
        except TsunagiError as error:
            raise error.at(f"{path}:{line}") from error
    return own


def _check_room(own: list[Connective]) -> None:
    if len(own) > MAX_OWN_CONNECTIVES:
        raise TsunagiError(
            f"The limit is {MAX_OWN_CONNECTIVES} connectives of your own.",
            f"自分の接続詞は{MAX_OWN_CONNECTIVES}個までです。",
        )


def parse_connective(row: Row) -> Connective:
    """A user's connective. Its group, a relation or a new name, may be in either column."""
    text = {name: str(row.get(name) or "").strip() for name in _FIELDS}
    word, relation = fold(text["word"]).strip("、。"), fold(text["relation"] or text["group"])
    check_storable(word, Message("The connective", "接続詞"), MAX_WORD_CHARACTERS)
    check_storable(relation, Message("The group's name", "グループ名"), MAX_WORD_CHARACTERS)
    check_storable(text["gloss_ja"] + text["gloss_en"], Message("The gloss", "説明"), 200)
    if (
        not is_japanese(word)
        or re.search("[、。,;]", word)
        or word in (NO_CONNECTIVE, SOMETHING_ELSE)
    ):
        raise TsunagiError(
            f"{word!r} can't be a connective: give a Japanese word or phrase with no punctuation.",
            f"「{word}」は接続詞にできません。句読点を含まない日本語の語句にしてください。",
        )
    if not relation:
        raise TsunagiError(f"{word} needs a group.", f"「{word}」のグループを指定してください。")
    return Connective(word, relation, gloss_ja=text["gloss_ja"], gloss_en=text["gloss_en"])


def definition_of(connective: Connective) -> Row:
    """What `parse_connective` needs to make a user's connective again."""
    whole = asdict(connective)
    return {name: whole[name] for name in _OWN_COLUMNS}


_OWN_COLUMNS = ("word", "relation", "gloss_ja", "gloss_en")


def add_connectives(settings: Settings, additions: Iterable[Connective]) -> None:
    """Add to the user's file. A definition that is there may be repeated, but never replaced."""
    with _editing_own(settings) as own:
        for connective in additions:
            word = connective.word
            if word not in own and word in shipped_inventory():
                raise TsunagiError(
                    f"{word} is already in the inventory.", f"「{word}」はすでに登録されています。"
                )
            if own.setdefault(word, connective) != connective:
                raise TsunagiError(
                    f"{word} is already defined, in {own[word].relation}. To change it, edit "
                    f"{settings.own_connectives}, or remove it and add it again.",
                    f"「{word}」は「{own[word].relation}」として定義済みです。変更するには "
                    f"{settings.own_connectives} を編集するか、外してから追加し直してください。",
                )
        _check_room(list(own.values()))


def restore_connectives(settings: Settings, stored: Iterable[Connective]) -> None:
    """Definitions from a backup or an export, whose words may have been shipped since."""
    with _editing_own(settings) as own:
        own |= {connective.word: connective for connective in stored}
        _check_room(list(own.values()))


def remove_connective(settings: Settings, word: str) -> None:
    with _editing_own(settings) as own:
        if own.pop(word, None) is None:
            raise TsunagiError(
                f"{word[:40]!r} isn't one of your own connectives.",
                f"「{word[:40]}」は自分の接続詞ではありません。",
            )


@contextmanager
def _editing_own(settings: Settings) -> Iterator[dict[str, Connective]]:
    settings.home.mkdir(parents=True, exist_ok=True)
    with FileLock(settings.home / "connectives.lock"):
        own = {c.word: c for c in load_inventory(settings).own}
        yield own
        records = [list(definition_of(connective).values()) for connective in own.values()]
        write_csv(settings.own_connectives, [_OWN_COLUMNS, *records])
