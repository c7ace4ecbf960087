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
    lemma: str
    conjugation: str  # 活用型, such as 五段・ラ行
    form: str  # 活用形, such as 連用形


def tag(text: str) -> list[Word]:
    return [
        Word(n.surface, f[0], f[1], lemma=f[6], conjugation=f[4], form=f[5])
        for n in _tagger()(text)
        for f in [n.feature]
    ]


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
