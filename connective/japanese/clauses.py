"""Take a sentence apart at its links.

Much that looks like a link is none: すみませんが, 運ぶのに便利だ, 行くと言った. Those are in
data/link-phrases.csv, where `before` is a pattern for the text up to the link (with its て or た,
if it has one) and `after` for the text that follows. When in doubt, a place is left alone.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from connective.data import read_data
from connective.japanese.links import Link, links
from connective.japanese.predicates import dictionary_form, predicate_of
from connective.japanese.words import Word, tag

_COMMA = re.compile(r"\s*[、，,]\s*")
OPENERS, CLOSERS = "「『（(“〈《【", "」』）)”〉》】"
_INFLECTING = ("動詞", "形容詞", "助動詞")
_JAPANESE = re.compile("[ぁ-ゖァ-ヺ一-鿿]")
_SET_PHRASES = [re.compile(row["pattern"]) for row in read_data("ga-phrases.csv")]
# These are a link only as the particle that ipadic calls 接続助詞, or else before a comma.
_PARTICLES = ("が", "から", "し", "と", "ので", "のに", "ものの")
# These have so many other uses that only a comma marks them as links.
_ONLY_WITH_A_COMMA = ("て", "よう", "あと", "後", "一方", "上に", "ため", "為", "時", "とき")
_CONTEXT = 40  # characters on either side that a phrase may span


class Split(NamedTuple):
    """A sentence at one of its links. Offsets are into the sentence."""

    first: str  # all before the link, as it would end a sentence: 薬を飲む, from 薬を飲んでも
    link: Link
    spelling: str  # けれども, where the link is けど
    second: str  # all after the link and its comma
    start: int  # of the link as written, with the て, た or な that goes with it
    end: int
    second_start: int

    @property
    def has_comma(self) -> bool:
        return self.second_start > self.end


class _Phrase(NamedTuple):
    before: re.Pattern[str]
    after: re.Pattern[str]


def splits_of(sentence: str) -> list[Split]:
    """One for each link in the sentence's own words, outside quotes and brackets."""
    words = tag(sentence)
    starts, at = [], 0
    for word in words:
        at = max(at, sentence.find(word.surface, at))
        starts.append(at)
        at += len(word.surface)
    at_offset = dict(zip(starts, words, strict=True))
    found: list[Split] = []
    depth = 0
    for index, word in enumerate(words[:-1]):
        depth += sum((c in OPENERS) - (c in CLOSERS) for c in word.surface)
        depth, start = max(0, depth), starts[index + 1]
        if depth or (found and start <= found[-1].end) or word.pos in ("助詞", "記号"):
            continue
        for split in _candidates(sentence, start, word, words[index + 1]):
            if _is_link(sentence, split, at_offset):
                found.append(split)
            if split.end in at_offset:  # a shorter link is part of this one: ても is no て
                break
    return found


def _candidates(sentence: str, start: int, word: Word, following: Word) -> Iterator[Split]:
    """The links that could start at `start`, by the form of the `word` before. Longest first."""
    if not (word.pos in _INFLECTING or following.conjugation == "特殊・ダ"):
        return
    for written, spelling in _written_forms().get(sentence[start], ()):
        if not sentence.startswith(written, start):
            continue
        link, end = links()[spelling], start + len(written)
        if first := _first_clause(sentence[:start], word, following, link, written):
            comma = _COMMA.match(sentence, end)
            rest = comma.end() if comma else end
            begins = start - 1 if word.surface == "な" else start
            yield Split(first, link, spelling, sentence[rest:], begins, end, rest)


@cache
def _written_forms() -> dict[str, list[tuple[str, str]]]:
    """By first character: each way that a link is written after a word, and its spelling."""
    marks = {"te": ("て", "で"), "past": ("た", "だ")}
    forms: dict[str, list[tuple[str, str]]] = {}
    for spelling, link in links().items():
        for mark in marks.get(link.form, ("",)):
            written = mark + link.tail(spelling)
            forms.setdefault(written[0], []).append((written, spelling))
    return {key: sorted(each, key=lambda form: -len(form[0])) for key, each in forms.items()}


def _first_clause(text: str, word: Word, following: Word, link: Link, written: str) -> str | None:
    """`text`, which ends in `word`, as a sentence. None if the link can't follow that form."""
    if word.pos not in _INFLECTING:  # 静かで, 静かでも, 雨なら
        if link.word == "なら":
            return text + "だ"
        is_te = link.word in ("て", "ても") and word.subtype == "形容動詞語幹"
        return text + "だ" if is_te else None
    if word.conjugation.startswith(("文語", "下二")):  # ipadic's reading of 2つが
        return None
    if link.form in ("te", "past", "stem", "conditional"):
        needed = "仮定形" if link.form == "conditional" else "連用"
        is_sound = word.surface not in ("で", "なら")
        is_marked = link.form != "te" or following.subtype == "接続助詞"
        is_own = word.form.startswith(needed) and word.lemma not in ("た", "ぬ")
        return dictionary_form(text, word) if is_own and is_sound and is_marked else None
    if link.form == "negative":
        return text if word.surface == "ない" and following.subtype == "接続助詞" else None
    if word.surface == "な" and word.conjugation == "特殊・ダ":
        return text[:-1] + "だ" if link.copula[:1] == ("な",) else None
    is_past = word.conjugation == "特殊・タ"
    if word.form != "基本形" or (is_past and not link.shows_tense):
        return None
    return text


def _is_link(sentence: str, split: Split, at_offset: dict[int, Word]) -> bool:
    following = at_offset.get(split.end)
    if following is None or len(_JAPANESE.findall(split.second[:_CONTEXT])) < 2:
        return False
    predicate = predicate_of(split.first)
    if not split.link.can_follow(predicate) or _is_in_a_phrase(sentence, split):
        return False
    if split.spelling in _PARTICLES:
        particle = at_offset.get(split.end - len(split.spelling))
        is_conjunctive = particle is not None and particle.subtype == "接続助詞"
        if not is_conjunctive and (split.spelling == "と" or not split.has_comma):
            return False
    if split.has_comma:
        return True
    if split.spelling in _ONLY_WITH_A_COMMA or following.pos in ("助詞", "助動詞", "記号"):
        return False
    if split.spelling == "のに":  # after a dictionary form it mostly gives a purpose
        return predicate.is_past or predicate.kind != "action"
    return not (split.link.word == "なら" and predicate.kind == "noun")  # 寿司なら is a topic


def _is_in_a_phrase(sentence: str, split: Split) -> bool:
    tail = split.end - len(split.link.tail(split.spelling))
    before, after = sentence[:tail][-_CONTEXT:], sentence[split.end :][: 2 * _CONTEXT]
    if any(p.before.search(before) and p.after.match(after) for p in _phrases(split.link.word)):
        return True
    around = (max(0, tail - _CONTEXT), split.end + _CONTEXT)
    spans = (found.span() for p in _SET_PHRASES for found in p.finditer(sentence, *around))
    return split.spelling == "が" and any(start <= tail < end for start, end in spans)


@cache
def _phrases(word: str) -> list[_Phrase]:
    return [
        _Phrase(re.compile(f"(?:{row['before']})$"), re.compile(row["after"]))
        for row in read_data("link-phrases.csv")
        if word in row["links"].split()
    ]
