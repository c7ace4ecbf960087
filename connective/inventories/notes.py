"""What a teacher would say of each connective and link. All of it is model-written.

Both tables write a link as textbooks do, 〜が, to tell it from the connective が.

data/notes.csv has a row for each sense of a headword:

    level     of the JLPT, in the word's first row. The test has no official list of words.
    needs     the sense is possible only where the pair shows one of these signs
    refuses   and none of these
    note_en   completes a sentence that starts with the word, as note_ja does after 「word」は
    first     with `second`, an example

A sign is a modality of the second sentence, or one of those that `_signs_of` adds.

data/contrasts.csv has a row for two words that learners confuse. `both_fit` is `often` or `seldom`.
"""

from functools import cache
from typing import Literal, NamedTuple, cast, get_args

from connective.data import read_data
from connective.errors import Message
from connective.inventories.inventory import shipped_inventory
from connective.inventories.links import LINK_MARK
from connective.japanese.links import join, links
from connective.japanese.modality import body_of, modalities_of
from connective.japanese.predicates import predicate_of

Level = Literal["N5", "N4", "N3", "N2", "N1"]
LEVELS: tuple[Level, ...] = get_args(Level)  # easiest first


class Sense(NamedTuple):
    says: Message
    first: str
    second: str
    needs: frozenset[str]
    refuses: frozenset[str]


class Note(NamedTuple):
    word: str  # as it was asked for, which may be another spelling of the headword
    is_link: bool
    level: Level
    senses: tuple[Sense, ...]

    def senses_in(self, first: str, second: str) -> tuple[Sense, ...]:
        """Those that the pair leaves possible. Of several, nothing says which is meant."""
        signs = _signs_of(first, second)
        left = tuple(
            sense
            for sense in self.senses
            if (not sense.needs or sense.needs & signs) and not sense.refuses & signs
        )
        return left or self.senses

    def meaning(self, sense: Sense) -> Message:
        return Message(f"{self.word} {sense.says.en}", f"「{self.word}」は、{sense.says.ja}")

    def example(self, sense: Sense) -> str:
        if self.is_link:
            return join(sense.first, self.word, sense.second) or ""
        return f"{sense.first}{self.word}、{sense.second}"


class Contrast(NamedTuple):
    difference: Message
    both_often_fit: bool


def note_on(word: str, *, is_link: bool = False) -> Note | None:
    """None for a word that isn't shipped."""
    rows = _rows_by_word().get(_key_of(word, is_link))
    if not rows:
        return None
    return Note(word, is_link, cast(Level, rows[0]["level"]), tuple(map(_sense_from, rows)))


def contrast_of(one: str, other: str, *, is_link: bool = False) -> Contrast | None:
    return _contrasts().get(frozenset(_key_of(word, is_link) for word in (one, other)))


def confused_with(word: str, *, is_link: bool = False) -> list[str]:
    """The headwords that have a contrast with `word`."""
    key = _key_of(word, is_link)
    others = (other for pair in _contrasts() if key in pair for other in pair - {key})
    return [other.removeprefix(LINK_MARK) for other in others]


def headword_of(word: str, *, is_link: bool = False) -> str:
    if is_link:
        return links()[word].word if word in links() else word
    return shipped_inventory()[word].headword if word in shipped_inventory() else word


def _key_of(word: str, is_link: bool) -> str:
    return LINK_MARK * is_link + headword_of(word, is_link=is_link)


def _signs_of(first: str, second: str) -> set[str]:
    before, after = predicate_of(first), predicate_of(second)
    found = {
        "past": after.is_past,
        # As a story tells it: 逃げた, but not 逃げたのだ or 逃げたね.
        "narrated": after.is_past
        and not after.explanation
        and body_of(second).endswith(("た", "だ")),
        "after-question": "question" in modalities_of(first),
        "after-past": before.is_past,
        "after-adjective": before.kind == "adjective",
    }
    return {*modalities_of(second), *(sign for sign, is_found in found.items() if is_found)}


def _sense_from(row: dict[str, str]) -> Sense:
    needs, refuses = (frozenset(row[name].split()) for name in ("needs", "refuses"))
    says = Message(row["note_en"], row["note_ja"])
    return Sense(says, row["first"], row["second"], needs, refuses)


@cache
def _rows_by_word() -> dict[str, list[dict[str, str]]]:
    rows: dict[str, list[dict[str, str]]] = {}
    for row in read_data("notes.csv"):
        rows.setdefault(row["word"], []).append(row)
    return rows


@cache
def _contrasts() -> dict[frozenset[str], Contrast]:
    return {
        frozenset(row["words"].split()): Contrast(
            Message(row["contrast_en"], row["contrast_ja"]), row["both_fit"] == "often"
        )
        for row in read_data("contrasts.csv")
    }
