"""A model's answer for one pair, and what can be read from it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

from connective.formats.tables.rows import Row
from connective.inventories.inventory import LINKS, WHOLE, Inventory
from connective.inventories.links import Links
from connective.japanese.links import join
from connective.pairs.pair import Pair, with_label_key

Certainty = Literal["word", "group", "unsure"]

_EXTENDED_BARS = 10
# With calibrated bars, these say "right at least every other time" and "three times in five".
_SURE_OF_WORD = 0.5
_SURE_OF_GROUP = 0.6
# A few candidates share all the probability between them, and the better of two always has half.
_SURE_AMONG_CANDIDATES = 0.8
# Most joints in real text have no connective, so only a chance outside these tells anything.
_USUAL_NO_CONNECTIVE = 0.5, 0.985


@dataclass(frozen=True)
class Prediction:
    pair: Pair  # its second sentence is without the connective that was taken off
    probabilities: dict[str, float]  # likeliest first
    inventory: Inventory
    model: str
    no_connective: float | None = None  # None if the model never learned it
    written: str | None = None  # the connective that the writer had put
    was_cut: bool = False
    recalled: bool = False  # the answer is mostly a label for this pair, or for one much like it
    # Of an exercise:
    blank: str | None = None  # the label of the blank that this answers, which may be ""
    is_inside: bool = False  # the blank is inside a sentence, and `pair` is the text around it
    earlier: str = ""  # the sentences before the pair, which the model read too
    blanks: tuple["Prediction", ...] = ()  # where there are several: the answer for each

    @property
    def top(self) -> str:
        return next(iter(self.probabilities))

    @property
    def groups(self) -> dict[str, float]:
        totals: dict[str, float] = dict.fromkeys(self.inventory.groups, 0.0)
        for word, probability in self.probabilities.items():
            totals[self.inventory.group_of(word)] += probability
        return dict(Counter(totals).most_common())

    @cached_property
    def bars(self) -> dict[str, float]:
        """The probabilities with the spellings of one word together, under its likeliest one."""
        shown_as: dict[str, str] = {}
        totals: dict[str, float] = {}
        for word, probability in self.probabilities.items():
            name = shown_as.setdefault(self.inventory[word].headword, word)
            totals[name] = totals.get(name, 0.0) + probability
        return dict(Counter(totals).most_common())

    @property
    def shown_bars(self) -> dict[str, float]:
        """The likeliest of a whole inventory; all of the paper's words, or of a few candidates."""
        most = _EXTENDED_BARS if self.inventory.name in (WHOLE, LINKS) else None
        return dict(islice(self.bars.items(), most))

    def bar_of(self, word: str | None) -> str | None:
        """The bar that holds `word`; None if it is not a candidate."""
        if word is None or word not in self.inventory:
            return None
        headword = self.inventory[word].headword
        return next((bar for bar in self.bars if self.inventory[bar].headword == headword), None)

    @property
    def written_rank(self) -> int | None:
        bar = self.bar_of(self.written)
        return None if bar is None else list(self.bars).index(bar) + 1

    @property
    def certainty(self) -> Certainty:
        if max(self.bars.values()) >= self._sure_from(_SURE_OF_WORD):
            return "word"
        return "group" if max(self.groups.values()) >= self._sure_from(_SURE_OF_GROUP) else "unsure"

    def _sure_from(self, usual: float) -> float:
        return _SURE_AMONG_CANDIDATES if self.inventory.name == "candidates" else usual

    @property
    def unusual_no_connective(self) -> float | None:
        low, high = _USUAL_NO_CONNECTIVE
        chance = self.no_connective
        is_asked = self.inventory.name != "candidates"
        return chance if is_asked and chance is not None and not low <= chance <= high else None

    @property
    def lead(self) -> str:
        """The word to put forward: the top bar or, when only a group is clear, that group's."""
        group = next(iter(self.groups))
        in_group = (word for word in self.bars if self.inventory.group_of(word) == group)
        by_group = self.certainty == "group" and self.inventory.name != "candidates"
        return next(in_group if by_group else iter(self.bars))

    @property
    def is_sure_of_lead_group(self) -> bool:
        """Among candidates the top bar leads, and it may be of another group than the clear one."""
        return self.groups[self.inventory.group_of(self.lead)] >= self._sure_from(_SURE_OF_GROUP)

    @property
    def joined(self) -> str:
        if self.is_inside:
            return f"{self.pair.first}{self.lead}{self.pair.second}"
        return self.inventory.joined(self.pair.first, self.lead, self.pair.second)

    @property
    def sentences(self) -> dict[str, str]:
        """For one sentence: the whole of it, with each link that can follow its first clause."""
        joined = ((word, join(self.pair.first, word, self.pair.second)) for word in self.bars)
        return {word: sentence for word, sentence in joined if sentence}

    @classmethod
    def from_row(cls, row: Row, inventory: Inventory) -> "Prediction":
        """What `as_row` gave, as far as its words are still in `inventory`."""
        extra: Row = {key: row[key] for key in ("typed", "candidates", "inventory") if key in row}
        pair = Pair(row["first"], row["second"], extra=extra)
        known = [(word, p) for word, p in row["probabilities"].items() if word in inventory]
        ranked = dict(sorted(known, key=lambda item: -item[1]))
        details = row["no_connective"], row.get("written"), "was_cut" in row, "recalled" in row
        asked = row.get("blank"), "is_inside" in row, row.get("earlier", "")
        return cls(pair, ranked, inventory, row["model"], *details, *asked)

    def as_row(self) -> Row:
        row = with_label_key(self.pair.as_row(), self.inventory)
        row |= {"probabilities": self.probabilities, "groups": self.groups, "model": self.model}
        row |= {"certainty": self.certainty, "no_connective": self.no_connective}
        if isinstance(self.inventory, Links):
            row |= {"joined": self.joined, "sentences": self.sentences}
        if self.written:
            row |= {"written": self.written, "written_rank": self.written_rank}
        if self.blank is not None:
            row |= {"blank": self.blank}
        if self.blanks:
            row |= {"blanks": [each.as_row() for each in self.blanks]}
        optional = "was_cut", "recalled", "is_inside", "earlier"
        return row | {name: value for name in optional if (value := getattr(self, name))}
