"""Readings to print over kanji, from ipadic. data/readings.csv has those that it gets wrong."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from connective.data import read_data
from connective.japanese.words import readings, tag

_KANJI = re.compile("([一-鿿々〆ヶ]+)")
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ"))}
_USUAL = {row["word"]: row["reading"] for row in read_data("readings.csv")}


class Ruby(NamedTuple):
    text: str
    reading: str = ""


def with_readings(text: str, before: str = "", after: str = "") -> list[Ruby]:
    """The whole of `text`, in pieces. What stands `before` and `after` may decide a reading."""
    whole, start, end = before + text + after, len(before), len(before + text)
    pieces, done = [], start
    for at, ruby in _rubies(whole):
        if start <= at and at + len(ruby.text) <= end:
            pieces += [Ruby(whole[done:at]), ruby]
            done = at + len(ruby.text)
    return [piece for piece in (*pieces, Ruby(whole[done:end])) if piece.text]


def _rubies(text: str) -> Iterator[tuple[int, Ruby]]:
    """Each run of kanji that has a reading, and where it starts."""
    for start, word, reading in _words(text):
        parts = _KANJI.split(word)  # the odd ones are kanji
        kana = (re.escape(part.translate(_HIRAGANA)) for part in parts[::2])
        if found := re.fullmatch("(.+?)".join(kana), reading.translate(_HIRAGANA)):
            for run, sound in zip(_KANJI.finditer(word), found.groups(), strict=True):
                yield start + run.start(), Ruby(run[0], sound)


def _words(text: str) -> Iterator[tuple[int, str, str]]:
    """A number and its counter change each other's sounds (三百, 二十日), so they get none."""
    end, number = 0, ""
    for word, reading in zip(tag(text), readings(text), strict=True):
        start = max(end, text.find(word.surface, end))
        end = start + len(word.surface)
        if word.subtype == "数":
            number += word.surface
            continue
        is_suffix = word.subtype == "接尾" and not number  # 終了後 keeps its ご
        if number + word.surface in _USUAL and not is_suffix:
            yield start - len(number), number + word.surface, _USUAL[number + word.surface]
        elif not (number and word.pos == "名詞"):
            yield start, word.surface, reading
        number = ""
