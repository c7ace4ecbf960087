"""Turn running text into pairs of clauses: the label is the link that the author wrote.

A pair is two plain sentences, whose form must not give the link away. 飲みましたので has a tense
and a politeness that 飲んでも can't show, so every first clause is made plain, and one that shows
no tense is given one.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from connective.formats.documents.reading import Document
from connective.japanese.clauses import Split, splits_of
from connective.japanese.conjugation import past
from connective.japanese.predicates import predicate_of
from connective.japanese.text import MAX_CHARACTERS, is_whole
from connective.pairs.mining import MiningRules, is_usable
from connective.pairs.pair import Pair, digest

# People type 薬を飲んだ and mean 飲んでも, so some first clauses differ in tense from their second.
_OTHER_TENSE = 5  # one in so many
_SECOND_TARI = re.compile("([ただ])り(する|します|した|しました)(?=[。！!]?$)")


def mine_links(documents: Iterable[Document], rules: MiningRules) -> Iterator[Pair]:
    """Stream each distinct pair."""
    seen: set[str] = set()
    for document in documents:
        extra = {"source": document.source, "document": document.name, "origin": "mined"}
        for block in document.blocks:
            for sentence in () if block.is_heading else block.sentence_texts():
                for pair in pairs_in(sentence, rules):
                    if pair.key[:16] not in seen:
                        seen.add(pair.key[:16])
                        yield replace(pair, extra=pair.extra | extra)


def pairs_in(sentence: str, rules: MiningRules) -> Iterator[Pair]:
    if len(sentence) > MAX_CHARACTERS or not is_whole(sentence):
        return
    for split in splits_of(sentence):
        second = _without_tari(split.second) if split.link.word == "たり" else split.second
        first = _first_sentence(split, second)
        is_wanted = split.has_comma or not rules.comma_only
        if is_wanted and is_usable(first, rules) and is_usable(second, rules):
            yield Pair(first, second, split.link.word).as_one_sentence()


def _first_sentence(split: Split, second: str) -> str:
    predicate = predicate_of(split.first)
    if split.link.shows_tense:
        return predicate.plain + "。"
    differs = digest(split.first) % _OTHER_TENSE == 0
    is_past = bool(second) and predicate_of(second).is_past != differs
    return (past(predicate) if is_past else predicate.lemma) + "。"


def _without_tari(second: str) -> str:
    """聞いたりする becomes 聞く. Empty where a たり would stay, and give the first one away."""
    found = _SECOND_TARI.search(second)
    if not found or re.search("[ただ]り", second[: found.start()]):
        return ""
    predicate = predicate_of(second[: found.end(1)])
    return (predicate.plain if found[2].endswith("た") else predicate.lemma) + "。"
