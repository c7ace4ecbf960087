"""What a connective is, and the shipped list of them in data/inventory.csv."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cache, cached_property
from typing import ClassVar, Literal

from connective.data import read_data
from connective.errors import Message, TsunagiError
from connective.formats.tables.rows import Columns, Row
from connective.japanese.text import check_storable, fold, is_japanese

InventoryName = Literal["paper", "extended", "links"]
WHOLE: InventoryName = "extended"
LINKS: InventoryName = "links"  # inside one sentence: see links.py

NO_CONNECTIVE = "なし"
SOMETHING_ELSE = "その他"
MAX_WORD_CHARACTERS = 30
BETWEEN_ITEMS = re.compile(r"""[、,，;；|]|(?<=['"])\s+(?=['"])""")  # numpy writes no commas
_LISTED_WORD = re.compile(r"""[^\s、,，;；|\[\]'"]+""")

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
    "換言": "restatement, upshot",
    "補足": "supplement",
    "理由": "reason",
    "順序": "sequence",
    "条件": "condition",
    "転換": "moving on",
    "付帯": "manner",
    "時間": "time",
    "目的": "purpose",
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
    """Candidates in a fixed order, each in one group: here, connectives.

    Its class says what a project predicts. A subclass, such as `LabelSet`, overrides how labels
    are read and shown, and has a scheme in `inference/schemes` for all that needs a model.
    """

    is_in_text = True  # writers put the labels in their text, so they can be mined and checked
    has_links = True  # a pair may also be one sentence, which a link then labels
    takes_candidates = True
    own_labels: Sequence[str] = ()  # those that a project has in place of connectives
    null_label: str | None = None  # the one of those that says there is no relation
    definition = ""  # all that is said of those labels which changes what Retrain learns
    label_key = "connective"  # what users' rows call the label
    label_noun = "connective"  # and what prose calls it
    label_columns: ClassVar[Columns] = {
        "connective": ("label", "labels", "接続詞", "ラベル"),
        "candidates": ("候補", "選択肢"),
    }
    after_label = "、"  # on the page, before the second sentence
    special_labels: tuple[str, ...] = (NO_CONNECTIVE, SOMETHING_ELSE)  # allowed beside its words

    def __init__(
        self,
        connectives: Iterable[Connective],
        name: InventoryName | Literal["candidates", "labels"] = WHOLE,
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

    def group_beside(self, word: str) -> str:
        """What the page shows next to the word."""
        return self.group_of(word)

    def is_own(self, word: str) -> bool:
        """Whether the user defined it. A word that has been shipped since is still theirs."""
        shipped = shipped_inventory()
        return word in self and (word not in shipped or self[word] is not shipped[word])

    def with_own(self, new: Sequence[Connective]) -> "Inventory":
        """With more of a user's connectives, which overrule any that are spelt the same."""
        return Inventory({c.word: c for c in (*self, *new)}.values(), own=[*self.own, *new])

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
        if name == WHOLE:
            return self
        if name != "paper":
            raise TsunagiError(f"The inventory is 'paper', 'extended' or 'links', not {name!r}.")
        # The paper counts 例えば and たとえば as two connectives.
        return Inventory((replace(c, spelling_of="") for c in self if c.group), "paper")

    def keys_for(self, bars: Iterable[str]) -> dict[str, str]:
        """The key that chooses each bar on the page."""
        return dict(zip(bars, "1234567890", strict=False))

    def before_label(self, first: str, label: str) -> str:
        """The first sentence as typed, closed so that `label` can follow it."""
        first = first.strip()
        return first if fold(first).endswith(tuple("。!?」』")) else first.rstrip("、，,") + "。"

    def as_written(self, first: str, label: str) -> str:
        """`label` as it is spelt after `first`."""
        return label

    def after(self, label: str, second: str) -> str:
        """The second sentence as it stands after `label`."""
        return second.strip()

    def joined(self, first: str, label: str, second: str) -> str:
        opening = self.before_label(first, label) + self.as_written(first, label)
        return f"{opening}、{self.after(label, second)}"

    def labels_in(self, cell: str) -> list[str]:
        """Those that a cell lists: だが、でも, or ['だが', 'でも'] as pandas writes a list."""
        return _LISTED_WORD.findall(cell)

    def means_something_else(self, label: str) -> bool:
        """Whether it is the その他 that names no answer. In a label set, that is like any label."""
        return label == SOMETHING_ELSE and label in self.special_labels

    def direction_in(self, written: object) -> str:
        """What a corpus wrote after a label to say which way the relation runs, if anything."""
        return ""

    def label_for(self, written: object) -> str:
        """The label that `written` means, forgiving spaces and a trailing comma."""
        word = fold(str(written)).strip("、。")
        if word not in self and word not in self.special_labels:
            raise TsunagiError(
                f"{word[:40]!r} isn't a known connective. Add it to your own connectives first.",
                f"{word[:40]!r} は未登録の接続詞です。先に「自分の接続詞」に追加してください。",
            )
        return word


_FIELDS = [field.name for field in fields(Connective)]
INVENTORY_COLUMNS: Columns = dict.fromkeys(_FIELDS, ()) | {
    "word": ("connective", "接続詞"),
    "relation": ("関係", "グループ"),
}


@cache
def shipped_inventory() -> Inventory:
    return Inventory(Connective(**row) for row in read_data("inventory.csv"))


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
    return {name: whole[name] for name in OWN_COLUMNS}


OWN_COLUMNS = ("word", "relation", "gloss_ja", "gloss_en")
