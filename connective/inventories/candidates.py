"""The few words that a user asks the model to choose among."""

import re
from collections.abc import Sequence
from dataclasses import replace

from connective.errors import Message, TsunagiError
from connective.inventories.inventory import (
    MAX_WORD_CHARACTERS,
    NO_CONNECTIVE,
    SOMETHING_ELSE,
    Connective,
    Inventory,
    shipped_inventory,
)
from connective.inventories.links import Links
from connective.japanese.text import check_storable, is_japanese, plain

Candidates = str | Sequence[str] | None

MAX_CANDIDATES = 200
_SEPARATORS = re.compile(r"[\s,，、､;；/／・･|｜]+")


def parse_candidates(given: object) -> tuple[str, ...]:
    """From a list, or from one string with commas or spaces. Empty if there are none."""
    if given is None:
        return ()
    parts = _SEPARATORS.split(given) if isinstance(given, str) else given
    if not isinstance(parts, list | tuple) or not all(isinstance(part, str) for part in parts):
        raise TsunagiError(
            "The candidates must be a list of words.", "候補は語のリストにしてください。"
        )
    words = tuple(dict.fromkeys(filter(None, (plain(part).strip("、。「」") for part in parts))))
    if len(words) > MAX_CANDIDATES:
        raise TsunagiError(
            f"There are {len(words):,} candidates; the limit is {MAX_CANDIDATES}.",
            f"候補が{len(words):,}語あります。上限は{MAX_CANDIDATES}語です。",
        )
    for word in words:
        check_storable(word, Message("A candidate", "候補"), MAX_WORD_CHARACTERS)
        if not is_japanese(word):
            raise TsunagiError(
                f"The candidate {word!r} isn't a Japanese word.",
                f"候補「{word}」は日本語ではありません。",
            )
    return words


def candidates_under(inventory: Inventory, given: object) -> tuple[str, ...]:
    if given and not inventory.takes_candidates:
        raise TsunagiError(
            "Candidates choose among connectives, and this project has labels of its own.",
            "候補で絞れるのは接続詞だけです。このプロジェクトは独自のラベルを使います。",
        )
    return parse_candidates(given)


def inventory_of(words: Sequence[str], known: Inventory) -> Inventory:
    """Exactly `words`, each with a bar of its own. An unknown word's relation is その他."""

    if isinstance(known, Links):
        return known.among(words)

    def entry(word: str) -> Connective:
        for inventory in known, shipped_inventory():
            if word in inventory:
                return replace(inventory[word], spelling_of="")
        return Connective(word, NO_CONNECTIVE if word == NO_CONNECTIVE else SOMETHING_ELSE)

    return Inventory(map(entry, words), "candidates")
