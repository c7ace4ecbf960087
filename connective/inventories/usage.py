"""What a connective demands of its sentence, as data/usage.csv has it.

It is kept apart from the inventory, which a model version stores as it was when it was made: the
grammar holds for every version. A row is for a headword, and so for all its spellings.

    needs     the sentence must have one of these modalities
    refuses   and none of these
    instead   words for the sentences that it refuses, the most usual first
    medium    where the register alone would mislead. Edited prose of any style uses a word that
              is marked `either`, and textbooks teach an `everyday` one in です・ます. `written`
              and `spoken` are neutral words that keep to one side.
    unless    a pattern for the sentences in which it has another sense, and demands nothing
    unless_after  the same for the sentence before: そこで is "there" after 駅に着いた
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from connective.data import read_data
from connective.inventories.inventory import shipped_inventory
from connective.japanese.modality import body_of, modalities_of
from connective.japanese.register import ending_of
from connective.japanese.words import tag

_TURNS = ("が", "けど", "けれど", "けれども", "から", "ので", "し")
_LONGEST = 45  # characters


class Usage(NamedTuple):
    needs: tuple[str, ...] = ()
    refuses: tuple[str, ...] = ()
    instead: tuple[str, ...] = ()
    medium: str = ""
    unless: str = ""
    unless_after: str = ""


class Breach(NamedTuple):
    modality: str
    is_lacking: bool  # or else the sentence has it, and must not


@cache
def _usages() -> dict[str, Usage]:
    rows = {}
    for row in read_data("usage.csv"):
        needs, refuses, instead = (tuple(row[n].split()) for n in ("needs", "refuses", "instead"))
        rows[row["word"]] = Usage(
            needs, refuses, instead, row["medium"], row["unless"], row["unless_after"]
        )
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


def breach_of(word: str, sentence: str, before: str = "") -> Breach | None:
    """Why `word` can't open `sentence`, which is given without it, after the sentence `before`."""
    needs, refuses, *_, unless, unless_after = usage_of(word)
    if not (needs or refuses):
        return None
    modalities = modalities_of(sentence)
    refused = next((modality for modality in refuses if modality in modalities), None)
    is_lacking = bool(needs) and modalities.isdisjoint(needs) and _has_an_ending(sentence)
    if not (refused or is_lacking):
        return None
    # In です・ます, authors close even a long sentence as its connective demands.
    is_polite = (ending := ending_of(sentence)) and ending.is_polite
    if not (_is_one_statement(sentence) or (is_lacking and is_polite)):
        return None
    senses = (unless, sentence), (unless_after, before)
    if any(pattern and re.search(pattern, body_of(text)) for pattern, text in senses):
        return None
    return Breach(refused or needs[0], is_lacking)


def ruled_out_by(sentence: str, before: str = "") -> frozenset[str]:
    """The words that can't open `sentence`."""
    return frozenset(word for word in _usages() if breach_of(word, sentence, before))


@lru_cache(256)
def _has_an_ending(sentence: str) -> bool:
    """One that stops at a noun or trails off (入院しまして) leaves its ending to the reader."""
    last = tag(body_of(sentence))[-1:]
    return any(word.pos != "名詞" and word.subtype != "接続助詞" for word in last)


@lru_cache(256)
def _is_one_statement(sentence: str) -> bool:
    """In a long sentence, or past a turn, the connective may govern only the first part."""
    body = body_of(sentence)
    turns = (w.subtype == "接続助詞" and w.surface in _TURNS for w in tag(body)[:-1])
    return len(body) <= _LONGEST and not any(turns)
