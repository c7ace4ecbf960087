"""Furigana as they come out of a PDF or a web page, with no brackets to tell them by.

あめ　ふ              雨あめが降ふった。
雨が降った。
"""

import re

from connective.japanese.furigana import KANJI, is_reading
from connective.japanese.words import tag

_RUN = re.compile(f"[{KANJI}]+")
_RUN_AND_KANA = re.compile(rf"([{KANJI}]+)(\s?)([ぁ-ゖ]+)(\s?)(?=([ぁ-ゖ]*))")
_KANA_LINE = re.compile(r"[ぁ-ゖァ-ヺー\s]+")
_FEWEST_RUNS = 3
_SHARE_OF_RUNS = 0.6  # by chance, a reading follows hardly one run of kanji in twenty
_LONGEST_READING = 16


def without_loose_furigana(text: str) -> str:
    return _without_lines(_without_inline(text))


def _without_inline(text: str) -> str:
    """Only where most runs of kanji have their reading after them, as 歯は alone is no ruby."""
    found = 0

    def without_reading(run: re.Match[str]) -> str:
        nonlocal found
        kanji, gap, kana, second_gap, more = run.groups()
        if gap and second_gap and is_reading(kana, kanji, more):
            rest = ""
        elif length := _length_of_reading(kanji, kana):
            rest = kana[length:] + (second_gap if kana[length:] or not gap else "")
        else:
            return run[0]
        found += 1
        return kanji + rest

    stripped = _RUN_AND_KANA.sub(without_reading, text)
    return (
        stripped if found >= max(_FEWEST_RUNS, _SHARE_OF_RUNS * len(_RUN.findall(text))) else text
    )


def _length_of_reading(kanji: str, kana: str) -> int:
    """In 行いきます both い and いき are readings. The right one leaves the likelier words."""
    lengths = range(min(len(kana), _LONGEST_READING), 0, -1)
    possible = [n for n in lengths if _reads_all(kana[:n], kanji, kana[n:])]
    return min(possible, key=lambda n: _oddness(kanji, kana[n:]), default=0)


def _reads_all(kana: str, kanji: str, after: str) -> bool:
    return len(kana) >= len(kanji) - 1 and is_reading(kana, kanji, after[:4])


def _oddness(kanji: str, rest: str) -> bool:
    """Whether a verb's ending is left hanging on a noun, as in 行ます."""
    first, *others = tag(kanji[-1] + rest)
    is_stem = first.pos in ("動詞", "形容詞") or not others
    return not (is_stem or others[0].pos == "助詞" or others[0].lemma in ("だ", "です", "する"))


def _without_lines(text: str) -> str:
    """A line of nothing but readings for the kanji in the line below it, or above."""
    lines = text.split("\n")
    beside = zip(["", *lines], lines, [*lines[1:], ""], strict=False)
    return "\n".join(
        line
        for above, line, below in beside
        if not (_is_ruby_for(line, below) or _is_ruby_for(line, above))
    )


def _is_ruby_for(line: str, base: str) -> bool:
    if not _KANA_LINE.fullmatch(line) or not (left := "".join(line.split())):
        return False
    for run in _RUN.finditer(base):  # some may have none
        after = base[run.end() : run.end() + 4]
        lengths = range(min(len(left), _LONGEST_READING), 0, -1)
        left = left[next((n for n in lengths if is_reading(left[:n], run[0], after)), 0) :]
    return not left
