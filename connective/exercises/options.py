"""Find an exercise's options in the text around it, among answers, points and instructions."""

import re
import unicodedata
from typing import NamedTuple

from connective.inventories.inventory import shipped_inventory

_SERIES = ("123456789", "❶❷❸❹❺❻❼❽❾", "abcdefgh", "ABCDEFGH", "アイウエオカ", "あいうえおか")
_WORD = "[ぁ-ゖ一-鿿々ー]{1,12}"
_APART = r"[\s、,/・|]"
_BARE_LIST = re.compile(
    rf"(?:^|(?<=[。!?:(\[【〔{{]))[^\S\n]*+({_WORD}(?:(?:[、,/・|]|[^\S\n])++{_WORD})+)"
    r"[^\S\n]*+(?:$|[)\]】〕}])",
    re.MULTILINE,
)


class Options(NamedTuple):
    start: int  # in the text
    words: tuple[str, ...]


def _marked_list(series: str) -> re.Pattern[str]:
    """1 だから 2 しかし: the marks must come in order. One in hiragana must stand apart."""
    after = r"[)\]】.:、\s]" + ("++" if series.startswith("あ") else "*+")
    one, two, *more = (rf"[(\[【]?{mark}{after}({_WORD})" for mark in series)
    rest = "".join(f"(?:{_APART}*+{item}" for item in more) + ")?" * len(more)
    return re.compile(f"{one}{_APART}*+{two}{rest}")


_MARKED_LISTS = list(map(_marked_list, _SERIES))


def find_options(text: str) -> Options | None:
    """A marked list with a known connective in it, or a bare list that is half known ones."""
    folded = "".join(map(_folded, text))  # a character at a time, which keeps the offsets
    known = shipped_inventory()
    for pattern in _MARKED_LISTS:
        for match in pattern.finditer(folded):
            words = tuple(dict.fromkeys(filter(None, match.groups())))
            if any(word in known for word in words):
                return Options(match.start(), words)
    for match in _BARE_LIST.finditer(folded):
        words = tuple(dict.fromkeys(re.findall(_WORD, match[1])))
        if 2 * sum(word in known for word in words) >= len(words):
            return Options(match.start(), words)
    return None


def _folded(character: str) -> str:
    folded = unicodedata.normalize("NFKC", character)
    return folded[len(folded) // 2]  # of ⑴, which becomes (1), the number
