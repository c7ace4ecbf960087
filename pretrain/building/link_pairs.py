"""The pairs that a head for links is built from: short, and even over links and sources."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from connective.formats.documents.reading import read_documents
from connective.japanese.links import links
from connective.pairs.link_mining import pairs_in
from connective.pairs.mining import MiningRules
from connective.pairs.pair import Pair

_RULES = MiningRules(min_characters=5, max_characters=50)
_LONGEST = 80  # characters of a sentence
_COUNTED = 1000  # sentences of each source, from which the links' frequencies are taken
_A_DOCUMENT = 8  # pairs of one link
_PAIRS = {"ので": 500, "のに": 500, "が": 400} | dict.fromkeys(
    ["から", "けど", "ても", "と", "ば", "たら", "なら", "し", "て", "ため", "ものの"], 300
)
_PAIRS_OF_OTHERS = 110
_HELD_OUT = 0.2  # of those numbers, from the `dev` split
# What to look for in a sentence before it is worth tagging, where that isn't the link itself.
_MARKS = {
    **{word: (word + "、",) for word in ("し", "と", "が", "て", "ため", "ものの", "ように")},
    "から": ("たから", "だから", "るから", "いから", "すから"),
    "なら": ("なら、", "ならば", "るなら", "いなら"),
    "ば": ("れば",),
    "のに": ("たのに", "なのに", "いのに", "のに、"),
    "ても": ("ても", "んでも"),
    "たら": ("たら", "んだら"),
    "たり": ("りする。", "りします。", "りした。", "りしました。"),
    "あとで": ("たあと", "た後", "だ後"),
    "ないで": ("ないで、", "ないで寝", "ないで出", "ないで帰", "ないで行"),
    "うえに": ("うえに", "上に、"),
    "まで": ("るまで", "くまで", "うまで"),
}


class LinkPairs(NamedTuple):
    train: list[Pair]
    held_out: list[Pair]
    frequency: Counter[str]


def gather_link_pairs(corpus: Sequence[Path]) -> LinkPairs:
    frequency = Counter[str]()
    found = defaultdict[tuple[str, str], list[list[Pair]]](list)
    for file in corpus:
        for kind, pairs in _from_source(file, frequency, len(corpus)).items():
            found[kind].append(pairs)
    chosen = defaultdict[str, list[Pair]](list)
    for (split, word), by_source in found.items():
        in_turn = filter(None, chain.from_iterable(zip_longest(*by_source)))
        chosen[split] += islice(in_turn, _wanted(split, word))
    return LinkPairs(chosen["train"], chosen["dev"], frequency)


def _wanted(split: str, word: str) -> int:
    share = {"train": 1, "dev": _HELD_OUT, "test": 0}[split]
    return round(share * _PAIRS.get(word, _PAIRS_OF_OTHERS))


def _from_source(
    file: Path, frequency: Counter[str], sources: int
) -> dict[tuple[str, str], list[Pair]]:
    """By split and link. A source gives up to twice its share, to make up for others."""
    found = defaultdict[tuple[str, str], list[Pair]](list)
    words, counted = [word for word, link in links().items() if word == link.word], 0

    def lacks(split: str, word: str) -> bool:
        return len(found[split, word]) * sources < 2 * _wanted(split, word)

    for document in read_documents([file]):
        extra = {"source": document.source, "document": document.name}
        split, taken = Pair("", "", extra=extra).split, Counter[str]()
        lacking = [word for word in words if lacks(split, word)]
        marks = [""] if counted < _COUNTED else [m for w in lacking for m in _MARKS.get(w, (w,))]
        texts = (b for b in document.blocks if not b.is_heading and _has(b.text, marks))
        for sentence in _short(each for block in texts for each in block.sentence_texts()):
            counted += 1
            if counted == _COUNTED:
                break
            for pair in pairs_in(sentence, _RULES) if _has(sentence, marks) else ():
                word = str(pair.connective)
                frequency[word] += counted <= _COUNTED
                taken[word] += 1
                if lacks(split, word) and taken[word] <= _A_DOCUMENT:
                    found[split, word].append(replace(pair, extra=pair.extra | extra))
    return found


def _has(text: str, marks: Sequence[str]) -> bool:
    return any(mark in text for mark in marks)


def _short(sentences: Iterator[str]) -> Iterator[str]:
    return (each for each in sentences if len(each) <= _LONGEST and each.endswith(tuple("。！？")))
