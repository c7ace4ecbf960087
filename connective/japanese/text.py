"""Japanese as people type it, folded into the one form that models and hashes see."""

import re
import unicodedata
from functools import lru_cache

from connective.errors import Message, TsunagiError
from connective.japanese.furigana import without_furigana

MAX_CHARACTERS = 2000
FIRST = Message("The first sentence", "前の文")
SECOND = Message("The second sentence", "後の文")

_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u2060\ufeff]")
_SPACE_BESIDE_JAPANESE = re.compile(r"(?<=[^\x00-\x7f]) | (?=[^\x00-\x7f])")
# 3.14, 1,000, Vue.js and ... keep their marks.
_FULL_STOP = re.compile(r"(?<!\.)\.$|(?<=[^\x00-\x7f])\.(?![.a-zA-Z])")
_COMMA = re.compile(r"(?<=[^\x00-\x7f]),|,(?=[^\x00-\x7f])")
_KANA = re.compile(r"[ぁ-ゖァ-ヺ]")
_KANJI = re.compile(r"[一-鿿]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_LONGEST_RUN_WITHOUT_KANA = 15


@lru_cache(maxsize=64)  # checking, hashing and splitting a pair all fold the same text
def fold(text: str) -> str:
    """Unify widths, spacing and punctuation."""
    text = " ".join(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).split())
    text = _SPACE_BESIDE_JAPANESE.sub("", text) if " " in text else text
    text = _FULL_STOP.sub("。", text) if "." in text else text
    return _COMMA.sub("、", text) if "," in text else text


@lru_cache(maxsize=64)
def plain(text: str) -> str:
    """Folded, and without furigana."""
    return without_furigana(fold(text))


def normalise(sentence: str, *, keep_furigana: bool = False) -> str:
    """Make a sentence plain, and end it with exactly one closing mark."""
    body = (fold if keep_furigana else plain)(sentence).strip("、").rstrip("。、")
    return body if body.endswith(("!", "?")) else body + "。"


def is_japanese(sentence: str) -> bool:
    text = fold(sentence)
    if _KANA.search(text):
        return True
    # Kanji alone may be a headline (試合中止). At length, or in simplified forms, it is Chinese.
    kanji = "".join(_KANJI.findall(text))
    in_japanese_use = kanji.encode("cp932", "ignore").decode("cp932") == kanji
    return 0 < len(kanji) <= _LONGEST_RUN_WITHOUT_KANA and in_japanese_use


def is_whole(text: str) -> bool:
    """False for text with half a character in it, such as an emoji that was cut, or a NUL."""
    return not _SURROGATE.search(text) and "\0" not in text


def check_storable(text: str, name: Message, limit: int = MAX_CHARACTERS) -> None:
    if len(text) > limit:
        raise TsunagiError(
            f"{name.en} has {len(text):,} characters; the limit is {limit:,}.",
            f"{name.ja}が{len(text):,}文字あります。上限は{limit:,}文字です。",
        )
    if "\0" in text:  # PostgreSQL can't store one
        raise TsunagiError(f"{name.en} holds a NUL character.", f"{name.ja}に NUL 文字があります。")
    if text and (broken := _SURROGATE.search(text)):
        code = f"U+{ord(broken[0]):04X}"
        raise TsunagiError(
            f"{name.en} holds a broken character (the lone surrogate {code}).",
            f"{name.ja}に壊れた文字（孤立サロゲート {code}）があります。",
        )


def check_sentences(first: str, second: str, *, each_japanese: bool = True) -> None:
    """Refuse a pair that no model should be asked about.

    Files pass `each_japanese=False`: real text has the odd English title or line of code.
    """
    foreign = []
    for sentence, name in (first, FIRST), (second, SECOND):
        if not isinstance(sentence, str):
            raise TsunagiError(f"{name.en} must be text.", f"{name.ja}は文字列にしてください。")
        check_storable(sentence, name)
        if normalise(sentence) == "。":
            raise TsunagiError(f"{name.en} is empty.", f"{name.ja}が空です。")
        if not is_japanese(sentence):
            foreign.append(name)
    if len(foreign) >= (1 if each_japanese else 2):
        raise TsunagiError(
            f"{foreign[0].en} doesn't look like Japanese.",
            f"{foreign[0].ja}が日本語ではないようです。",
        )
