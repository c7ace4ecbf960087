"""A text's register, and so the connectives that may be suggested for it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from connective.japanese.text import plain
from connective.japanese.words import tag

_POLITE = re.compile(
    r"(?:です|でした|でしょう?|ます|ました|ません|ましょう|ませ|ください|下さい)"
    r"(?:[かがねよしなわぞぇえぁあー〜~]|から|ので|のに|けど|けれど|も|もの|もん|っけ)*$"
)
_CASUAL = re.compile(r"(?:[よねさわぞぜ]|かな|っけ|じゃん|けど|だもん|[たるいな]んだ)$")
_DRAWN_OUT = re.compile(r"[ぁ-ゖ](?:[ー〜~]+|\(?笑\)?|w+)$")
_TRAILING_NOTES = re.compile(r"(?:\([^()]*\)|\[[^\[\]]*\]|[。!?…*_])+$")
_DEARU = re.compile("であ(?:る|った|ろう)")
_ARGUING = re.compile("考えられる|思われる|と[言い]え[るよ]|べきだ|べきである|示され|示唆")
_DEFERENTIAL = re.compile(
    "(?<!おはよう)(?<!がとう)(?<!でとう)ございま|(?:いた|致)しま|申し(?:訳|わけ|上げ)|ておりま|存じ|恐れ入|"
    "せて(?:いただ|頂)|拝[啓見]|ご(?:連絡|確認|検討|返信|了承|対応)|いかがでしょう"
)
_KANGO = re.compile("[一-鿿]{2,}")
_CONTENT = ("名詞", "動詞", "形容詞", "副詞")
_NO_CONTENT = ("数", "非自立", "接尾", "固有名詞", "代名詞")
_TAIL, _SAMPLED = 20, 300  # characters of an ending; sentences whose words are counted
_COMMON_SHARE = 0.15
_EVERYDAY_LENGTH, _EVERYDAY_KANGO = 28, 0.45
_POLITE_SHARE = 0.5
_CASUAL_SHARE = 0.3


class Ending(NamedTuple):
    is_polite: bool
    is_casual: bool


class Tone(NamedTuple):
    endings: int  # the sentences that show a register
    polite: float  # shares of those
    casual: float
    kango: float  # the share of Sino-Japanese words, which marks formal writing
    uses_dearu: bool
    is_deferential: bool  # humble or honorific, as a letter to a customer or a teacher is
    is_argued: bool  # it ends its sentences as a paper does: と考えられる, べきだ
    length: float  # of a sentence, in characters

    @property
    def is_polite(self) -> bool:
        return self.polite >= _POLITE_SHARE

    @property
    def is_conversational(self) -> bool:
        return self.casual >= _CASUAL_SHARE

    @property
    def is_terse(self) -> bool:
        return self.length <= _EVERYDAY_LENGTH

    @property
    def is_everyday(self) -> bool:
        """Short sentences in plain words, as a textbook or a diary has them."""
        return self.is_terse and self.kango < _EVERYDAY_KANGO and not self.uses_dearu


def tone_of(sentences: Iterable[str]) -> Tone:
    """From the writer's own sentences. Quoted speech doesn't count."""
    own = [sentence for sentence in sentences if not sentence.endswith(("」", "』"))]
    endings = list(filter(None, map(ending_of, own)))
    polite, casual = (sum(e[n] for e in endings) / max(1, len(endings)) for n in (0, 1))

    def is_common(pattern: re.Pattern[str]) -> bool:
        return sum(bool(pattern.search(s[-_TAIL:])) for s in own) > _COMMON_SHARE * len(own)

    sample = own[:: len(own) // _SAMPLED + 1]
    length = sum(map(len, own)) / max(1, len(own))
    is_deferential = is_common(_DEFERENTIAL) and polite >= _POLITE_SHARE
    marks = is_common(_DEARU), is_deferential, is_common(_ARGUING)
    return Tone(len(endings), polite, casual, _kango_share(sample), *marks, length)


def _kango_share(sentences: Iterable[str]) -> float:
    """Among the content words. A few words prove little, so it starts from one in four."""
    words = [
        word
        for sentence in sentences
        for word in tag(sentence)
        if word.pos in _CONTENT
        and word.subtype not in _NO_CONTENT
        and word.lemma not in ("する", "*")
    ]
    kango = sum(bool(_KANGO.fullmatch(w.surface)) and w.subtype != "副詞可能" for w in words)
    return (kango + 1.5) / (len(words) + 6)


def registers_against(first: str, second: str) -> frozenset[str]:
    """The registers that would jar between two sentences. Casual and formal words seldom do."""
    styles = [style for s in (first, second) if (style := ending_of(s.rstrip("」』 \u3000")))]
    if any(is_polite for is_polite, _ in styles):
        return frozenset({"plain", "literary"})
    if any(is_casual for _, is_casual in styles):
        return frozenset({"polite", "plain", "literary"})
    return frozenset({"polite"} if styles else ())


def ending_of(sentence: str) -> Ending | None:
    """None for a sentence that ends on a noun, and so shows no register."""
    tail = plain(sentence)[-80:].rstrip("。、!?…")
    is_drawn_out = bool(_DRAWN_OUT.search(tail))
    ending = _TRAILING_NOTES.sub("", tail)[-20:]
    is_polite = bool(_POLITE.search(ending))
    if not (is_polite or is_drawn_out) and (not ending or tag(ending)[-1].pos in ("名詞", "記号")):
        return None
    return Ending(is_polite, is_drawn_out or bool(_CASUAL.search(ending)))
