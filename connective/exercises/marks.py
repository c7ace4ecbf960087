"""The marks that number an exercise's questions, blanks and options: 1, ①, (a), ア."""

import re
import unicodedata
from typing import NamedTuple

from connective.japanese.furigana import KANJI

OPEN, CLOSE = r"[（(［\[【〔｛{〈＜<]", r"[）)］\]】〕｝}〉＞>]"
SPACE = r"[^\S\n]"
ENCLOSED = "[①-⒛❶-❿➀-➓⒜-ⓩ㋐-㋕㉑-㉟㊱-㊿]"
# What a blank or a question is called.
LABEL = (
    rf"(?:(?<!\d)\d{{1,2}}(?!\d)(?:[-－‐]?[abａｂ])?|{ENCLOSED}|[Ⅰ-ⅿ]"
    r"|(?<![A-Za-zＡ-Ｚａ-ｚ])[A-Za-zＡ-Ｚａ-ｚ](?![A-Za-zＡ-Ｚａ-ｚ])"
    r"|(?<![ァ-ヺー])[アイウエオカ](?![ァ-ヺー])|(?<![ぁ-ゖ])[あいうえお](?![ぁ-ゖ]))"
)
QUESTION = rf"(?:問題?|もんだい|とい|練習|れんしゅう|[QＱ]){SPACE}*\d+"


class Series(NamedTuple):
    marks: str  # in order, as `label_of` spells them
    pattern: str  # of any one mark


def _letters(letters: str, apart_from: str) -> str:
    return f"(?<![{apart_from}])[{letters}](?![{apart_from}])"


_DIGITS, _LATIN, _KATAKANA = "123456789", "A-Za-zＡ-Ｚａ-ｚ", "ァ-ヺーｦ-ﾟ"
_BEFORE_A_GAP = rf"(?=[.．:：、\s]|{CLOSE})"
_KINDS = (
    Series(_DIGITS, _letters("1-9１-９", r"\d")),
    *(Series(_DIGITS, f"[{marks}]") for marks in ("①-⑨➀-➈", "⑴-⑼", "⒈-⒐", "❶-❾➊-➒")),
    Series("abcdefghij", _letters("a-jａ-ｊ", _LATIN)),
    Series("ABCDEFGHIJ", _letters("A-JＡ-Ｊ", _LATIN)),
    Series("abcdefghij", "[ⓐ-ⓙ⒜-⒥]"),
    Series("ABCDEFGHIJ", "[Ⓐ-Ⓙ]"),
    Series("アイウエオカキクケコ", _letters("アイウエオカキクケコｱ-ｺ", _KATAKANA)),
    Series("アイウエオカキクケコ", "[㋐-㋙]"),
    Series("イロハニホヘト", _letters("イロハニホヘト", _KATAKANA)),
    Series("あいうえおかきくけこ", f"(?<![ぁ-ゖ{KANJI}])[あいうえおかきくけこ]{_BEFORE_A_GAP}"),
    Series("一二三四五六", f"(?<![ぁ-ゖ{KANJI}])[一二三四五六]{_BEFORE_A_GAP}"),
    Series("ⅠⅡⅢⅣⅤⅥ", "[Ⅰ-Ⅵⅰ-ⅵ]"),
)
# One list keeps to one shape, which tells its marks from the question's: (1) 1 だから 2 しかし.
SERIES = [
    Series(marks, shape.format(mark=pattern, open=OPEN, close=CLOSE, space=SPACE))
    for marks, pattern in _KINDS
    for shape in (
        "{open}{space}?{mark}{space}?{close}",
        "(?<!{open}){mark}{close}",
        "{mark}(?:{space}?[.．:：、,，])?",
    )
]


def label_of(printed: str) -> str:
    """The mark alone, spelt one way: 1 for (1), ① or 問１."""
    mark = re.sub(rf"^(?:\D+(?=\d))|{OPEN}|{CLOSE}|[\s.．:：、,，_＿]", "", printed)
    if re.fullmatch("[Ⅰ-ⅿ]", mark):
        return mark.upper()
    if re.fullmatch("[❶-❿➀-➓]", mark):  # which NFKC leaves as they are
        return str(int(unicodedata.numeric(mark)))
    return unicodedata.normalize("NFKC", mark).strip("().")
