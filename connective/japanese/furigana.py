"""Take furigana out of text, and leave every other parenthesis in it.

Kana in brackets are furigana only if the dictionary can read the characters before them that way:
東京（とうきょう） loses them, and 東京（とうきょうではない） and 犬（オス） don't.

A pair's key depends on `without_furigana`, so a change in what it takes out needs a migration.
"""

import re
import threading
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache

import fugashi
import ipadic

KANJI = "一-鿿々〆ヶ"

_REACH = 12  # characters on either side, in which the dictionary looks for the word
_KANA = r"[ぁ-ゖァ-ヺーｦ-ﾟ]"
_BRACKETED = re.compile(
    rf"(?<=[^\s。、])[ 　]?[（(《〈［\[【〔｛{{<＜][ 　]?((?:{_KANA}[ 　]?){{1,24}}+)"
    r"[）)》〉］\]】〕｝}>＞]"
)
_AOZORA = re.compile(rf"[|｜]([^|｜《》\s]{{1,24}})《{_KANA}{{1,24}}》")
_HTML = re.compile(r"<rt>[^<]*</rt>|<rp>[^<]*</rp>|</?(?:ruby|rb)>")
# No dictionary has every name, but what follows shows that it is one.
_AFTER_A_NAME = re.compile(r"\s?(?:さん|くん|君|ちゃん|さま|様|先生|[：:])")
_KANA_FOR_EACH_KANJI = 4  # at most, in a name
_KANJI_AT_THE_END = re.compile(f"[{KANJI}]+$")
_NUMBER_AT_THE_END = re.compile(r"[\d一二三四五六七八九十百千万]+$")
# As `_loose` spells them.
_NUMBER = re.compile(
    "(?:い[ちっつ]|ひと|つい|に|ふ[たつ]|さん|みっ?|よ[んっう]?|しち?|こ|ろ[くっ]|むい?|な[なの]"
    "|は[ちっつ]?|やっ?|きゅう|く|ここの|しゅ[うっ]|しっ|とお|ひゃ[くっ]|せん|まん)+"
)
_IRREGULAR_COUNTERS = {"日": ("か", "たち"), "人": ("り",), "歳": ("たち",)}
_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヴ") + 1)}
_UNVOICED = _TO_HIRAGANA | dict.fromkeys(map(ord, "\u3099\u309a 　"))

_thread = threading.local()


def without_furigana(text: str) -> str:
    """漢字（かんじ） in any brackets, ｜漢字《かんじ》, and HTML's ruby."""
    if "<ruby>" in text:
        text = _HTML.sub("", text)
    if "》" in text:
        text = _AOZORA.sub(r"\1", text)

    def kept(found: re.Match[str]) -> str:
        start, end = found.span()
        before = _BRACKETED.sub("", text[max(0, start - 4 * _REACH) : start])[-_REACH:]
        after = _BRACKETED.sub("", "_" + text[end : end + 2 * _REACH])[1:_REACH]
        is_furigana = is_reading(found[1], before, after) or _is_name(found[1], before, after)
        return "" if is_furigana else found[0]

    return _BRACKETED.sub(kept, text)


@lru_cache(1024)
def is_reading(kana: str, before: str, after: str = "") -> bool:
    """Whether `kana` can be how the last characters of `before` are read."""
    kana, before = _loose(kana), unicodedata.normalize("NFKC", before)
    words = _words_in(before + after)

    @cache
    def spells(characters: int, sounds: int) -> bool:
        """Whether the first `sounds` of the kana end where the first `characters` do."""
        if not sounds:  # の（の） is an option, and no reading
            return bool(re.search("[^ぁ-ゖ]", before[characters:]))
        text, rest = before[:characters], kana[:sounds]
        if (number := _NUMBER_AT_THE_END.search(text)) and any(
            _NUMBER.fullmatch(rest, at) and spells(number.start(), at) for at in range(sounds)
        ):
            return True
        pieces = [(text[-1:], {_loose(text[-1:])}), *words.items()] if text else []
        return any(
            spells(characters - len(word), sounds - len(reading))
            for word, readings in pieces
            if text.endswith(word)
            for reading in readings
            if rest.endswith(reading)
        )

    return spells(len(before), len(kana)) or _is_part_of_a_word(kana, before, after, words)


def _is_part_of_a_word(kana: str, before: str, after: str, words: dict[str, set[str]]) -> bool:
    """A reading over each kanji may be one that it has in this word alone: 時（と）計（けい）."""
    return bool(_KANJI_AT_THE_END.search(before)) and any(
        kana in reading[:-1] if cut < len(word) else reading.endswith(kana)
        for word, readings in words.items()
        for cut in range(1, len(word) + 1)
        if len(word) > 1 and before.endswith(word[:cut]) and after.startswith(word[cut:])
        for reading in readings
    )


def _is_name(kana: str, before: str, after: str) -> bool:
    name = _KANJI_AT_THE_END.search(before) if _AFTER_A_NAME.match(after) else None
    return name is not None and len(kana) <= _KANA_FOR_EACH_KANJI * len(name[0])


def _words_in(text: str) -> dict[str, set[str]]:
    """Every word that the dictionary finds anywhere in `text`, without the kana at its ends."""
    if not hasattr(_thread, "tagger"):
        _thread.tagger = fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} --all-morphs")
    words = defaultdict(set, {word: set(each) for word, each in _IRREGULAR_COUNTERS.items()})
    for line in _thread.tagger.parse(text.encode(errors="replace").decode()).split("\n"):
        surface, _, features = line.partition("\t")
        parts = re.fullmatch(f"([ぁ-ゖ]*)([{KANJI}](?:.*[{KANJI}])?)([ぁ-ゖ]*)", surface)
        whole = _loose("".join(features.split(",")[7:8]))
        if parts and (reading := whole[len(parts[1]) : len(whole) - len(parts[3])]):
            words[parts[2]] |= {reading, re.sub("(?<=.)[きくちつ]$", "っ", reading)}
    return words


def _loose(kana: str) -> str:
    """In hiragana and unvoiced, since a word's first sound may be voiced in a compound."""
    return unicodedata.normalize("NFKD", kana).translate(_UNVOICED)
