"""Links that follow the wrong form, as in 日曜日だので. data/link-mistakes.csv lists the shapes.

after    the classes of word that the mistake follows; `na` is a な-adjective
written  what is written after that word, with ~ for the link
links    the links that it happens with
then     a pattern for what must follow, where the same letters can be something else
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from connective.data import read_data
from connective.japanese.links import attach
from connective.japanese.words import Word, tag

_NOT_A_PREDICATE = ("代名詞", "固有名詞", "数", "接尾", "非自立")  # 私ので may be "with mine"
_LONGEST_WORD = 12  # characters


class Mistake(NamedTuple):
    start: int
    end: int
    spelling: str  # of the link that was meant
    repaired: str  # the sentence as far as `end`


class _Shape(NamedTuple):
    after: list[str]
    written: str
    spelling: str
    then: re.Pattern[str]


def mistakes_in(sentence: str) -> Iterator[Mistake]:
    shapes = [shape for shape in _shapes() if shape.written in sentence]
    words = _by_end(sentence) if shapes else {}
    for start, tagged in words.items():
        word = _as_na_adjective(sentence[:start], tagged) or tagged
        for shape in shapes:
            end = start + len(shape.written)
            if not (sentence.startswith(shape.written, start) and shape.then.match(sentence, end)):
                continue
            if _class_of(word, shape.written) not in shape.after or end not in words:
                continue
            repaired = attach(sentence[:start] + "だ" * (word.pos == "名詞"), shape.spelling)
            if repaired and repaired != sentence[:end]:
                yield Mistake(start, end, shape.spelling, repaired)
                break


def _by_end(sentence: str) -> dict[int, Word]:
    words, at = {}, 0
    for word in tag(sentence):
        at = max(at, sentence.find(word.surface, at)) + len(word.surface)
        words[at] = word
    return words


def _as_na_adjective(text: str, last: Word) -> Word | None:
    """With no な after them, きれい and きらい are tagged as verbs."""
    if last.pos != "動詞" or not last.surface.endswith("い"):
        return None
    word = tag(text[-_LONGEST_WORD:] + "だ。")[-3]
    return word if word.subtype == "形容動詞語幹" else None


def _class_of(word: Word, written: str) -> str | None:
    if word.pos == "名詞":
        if word.subtype == "形容動詞語幹":
            return "na"
        is_doubtful = word.subtype in _NOT_A_PREDICATE or word.lemma == "*"
        return None if is_doubtful and not written.startswith("だ") else "noun"
    if word.form != "基本形" or word.conjugation.startswith("文語"):
        return None
    if word.pos == "形容詞" or word.conjugation in ("特殊・ナイ", "特殊・タイ"):
        return "adjective"
    return "verb" if word.pos == "動詞" else "past" if word.conjugation == "特殊・タ" else None


@cache
def _shapes() -> list[_Shape]:
    return [
        _Shape(
            row["after"].split(), row["written"].replace("~", link), link, re.compile(row["then"])
        )
        for row in read_data("link-mistakes.csv")
        for link in row["links"].split()
    ]
