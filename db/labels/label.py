"""A label: one person's judgement of one pair."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace

from connective.errors import Message, TsunagiError
from connective.formats.tables.rows import Row
from connective.inference.result import Prediction
from connective.inventories.inventory import (
    SOMETHING_ELSE,
    Inventory,
    definition_of,
)
from connective.japanese.text import check_storable
from connective.pairs.pair import Pair
from db.schema import searchable

MINED = "mined"
ORIGINS = ("typed", "queue", "imported", MINED)
MAX_NAME_CHARACTERS = 200
MAX_EXTRA_CHARACTERS = 16_000  # so that they fit in a workbook's cell

_NOTE = Message("The note", "メモ")
_TYPED = Message("The typed text", "入力された文")
_NAME = Message("The annotator's name", "名前")
_MODEL = Message("The model's name", "モデル名")


@dataclass(frozen=True)
class Label:
    pair: Pair
    connective: str
    also_fits: list[str] = field(default_factory=list)
    note: str = ""
    annotator: str = ""
    labelled_at: str = ""  # filled in when it is saved
    origin: str = "typed"
    typed: str = ""  # the second sentence as typed, if a connective was taken off it
    model: str = ""
    model_said: str = ""
    model_probability: float | None = None
    definitions: list[Row] = field(default_factory=list)
    blind: bool = False  # given before the model's answer and the author's word were shown
    adjudicated: bool = False  # an admin's ruling, which outranks the votes
    # Only on its way in from an export, whose one row for a disputed pair holds the other votes.
    tied_with: tuple["Label", ...] = ()

    @classmethod
    def of(cls, prediction: Prediction, connective: str) -> "Label":
        """A label for the very pair that `prediction` answers."""
        extra = dict(prediction.pair.extra)
        typed = extra.pop("typed", "")
        extra.pop("candidates", None)
        label = cls(replace(prediction.pair, extra=extra), connective, typed=typed)
        return label.with_model_answer(prediction.model, prediction.bars)

    def with_model_answer(self, model: str, bars: Mapping[str, float]) -> "Label":
        """Record the top bar that was on offer, if there was any."""
        said, probability = next(iter(bars.items()), ("", None))
        rounded = probability and round(probability, 4)
        return replace(self, model=model, model_said=said, model_probability=rounded)

    @property
    def words(self) -> list[str]:
        return [self.connective, *self.also_fits]

    @property
    def searched(self) -> str:
        return searchable(self.connective, self.note, self.annotator)

    def checked(self, inventory: Inventory) -> "Label":
        """The label in its stored form. Whatever passes here can be exported."""
        inventory = self.pair.labels_among(inventory)
        best, *others = dict.fromkeys(map(inventory.label_for, self.words))
        if any(map(inventory.means_something_else, others)):
            raise TsunagiError(
                f"{SOMETHING_ELSE} can only be the best choice, not one that also fits.",
                f"「{SOMETHING_ELSE}」は「これも可」にできません。",
            )
        check_note(self.note)
        check_storable(self.typed, _TYPED)
        check_storable(self.annotator, _NAME, MAX_NAME_CHARACTERS)
        check_storable(self.model + self.model_said, _MODEL)
        check_extra(self.pair)
        own = () if self.pair.is_one_sentence else filter(inventory.is_own, (best, *others))
        definitions = [definition_of(inventory[word]) for word in own]
        if (best, others, definitions) == (self.connective, self.also_fits, self.definitions):
            return self
        return replace(self, connective=best, also_fits=others, definitions=definitions)


@dataclass(frozen=True)
class TiedLabel(Label):
    """The current label of a pair whose leading votes are tied. Training gets them all."""

    votes: list[Label] = field(default_factory=list)


def votes_of(label: Label) -> list[Label]:
    return label.votes if isinstance(label, TiedLabel) else [label]


LABEL_KEYS = [field.name for field in fields(Label) if field.name not in ("pair", "tied_with")]
_as_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def check_note(note: str) -> None:
    check_storable(note, _NOTE)


def check_extra(pair: Pair) -> None:
    try:
        extra = _as_json(pair.extra) if pair.extra else ""
    except ValueError as error:
        raise TsunagiError("A number is too large for JSON.", "数値が大きすぎます。") from error
    check_storable(extra, Message("The text of the other keys", "その他の列"), MAX_EXTRA_CHARACTERS)
