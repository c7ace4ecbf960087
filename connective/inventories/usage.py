"""What a connective demands of its sentence, as data/usage.csv has it.

It is kept apart from the inventory, which a model version stores as it was when it was made: the
grammar holds for every version. A row is for a headword, and so for all its spellings.

    needs     the sentence must have one of these modalities
    refuses   and none of these
    instead   words for the sentences that it refuses, the most usual first
    medium    where the register alone would mislead. Edited prose of any style uses a word that
              is marked `either`, and textbooks teach an `everyday` one in です・ます. `written`
              and `spoken` are neutral words that keep to one side.
"""

from functools import cache, lru_cache
from typing import NamedTuple

from connective.data import read_data
from connective.inventories.inventory import shipped_inventory
from connective.japanese.modality import body_of, modalities_of
from connective.japanese.words import tag

_TURNS = ("が", "けど", "けれど", "けれども", "から", "ので", "し")
_LONGEST = 45  # characters


class Usage(NamedTuple):
    needs: tuple[str, ...] = ()
    refuses: tuple[str, ...] = ()
    instead: tuple[str, ...] = ()
    medium: str = ""


class Breach(NamedTuple):
    modality: str
    is_lacking: bool  # or else the sentence has it, and must not


@cache
def _usages() -> dict[str, Usage]:
    rows = {}
    for row in read_data("usage.csv"):
        needs, refuses, instead = (tuple(row[n].split()) for n in ("needs", "refuses", "instead"))
        rows[row["word"]] = Usage(needs, refuses, instead, row["medium"])
    return {c.word: rows[c.headword] for c in shipped_inventory() if c.headword in rows}


def usage_of(word: str) -> Usage:
    return _usages().get(word, Usage())


def synonyms_of(headword: str) -> list[str]:
    """With itself: the words that can stand for it in some register, the most usual first.

    The inventory's relations are too wide for this, as ただし and ちなみに share one.
    """
    return _synonyms().get(headword, [headword])


@cache
def _synonyms() -> dict[str, list[str]]:
    groups = [row["words"].split() for row in read_data("synonyms.csv")]
    return {word: group for group in groups for word in group}


def breach_of(word: str, sentence: str) -> Breach | None:
    """Why `word` can't open `sentence`, which is given without it."""
    needs, refuses, *_ = usage_of(word)
    if not (needs or refuses):
        return None
    modalities = modalities_of(sentence)
    refused = next((modality for modality in refuses if modality in modalities), None)
    is_lacking = bool(needs) and modalities.isdisjoint(needs)
    if (refused or is_lacking) and _is_one_statement(sentence):
        return Breach(refused or needs[0], is_lacking)
    return None


def ruled_out_by(sentence: str) -> frozenset[str]:
    """The words that can't open `sentence`."""
    return frozenset(word for word in _usages() if breach_of(word, sentence))


@lru_cache(256)
def _is_one_statement(sentence: str) -> bool:
    """In a long sentence, or past a turn, the connective may govern only the first part."""
    body = body_of(sentence)
    turns = (w.subtype == "接続助詞" and w.surface in _TURNS for w in tag(body)[:-1])
    return len(body) <= _LONGEST and not any(turns)
