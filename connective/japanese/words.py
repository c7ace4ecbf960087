"""Japanese words, by fugashi with ipadic."""

import threading
from typing import NamedTuple

import fugashi
import ipadic

_thread = threading.local()


class Word(NamedTuple):
    surface: str
    pos: str
    subtype: str
    space_before: str
    lemma: str


def tag(text: str) -> list[Word]:
    nodes = _tagger()(text)
    return [Word(n.surface, n.feature[0], n.feature[1], n.white_space, n.feature[6]) for n in nodes]


def surfaces(text: str) -> list[str]:
    return [node.surface for node in _tagger()(text)]


def readings(text: str) -> list[str]:
    """Each word in katakana, or "" for one that the dictionary lacks."""
    return ["".join(node.feature[7:8]) for node in _tagger()(text)]


def _tagger() -> fugashi.GenericTagger:
    # A tagger overwrites its nodes on the next call, so each thread has its own and we copy.
    if not hasattr(_thread, "tagger"):
        _thread.tagger = fugashi.GenericTagger(ipadic.MECAB_ARGS)
    return _thread.tagger
