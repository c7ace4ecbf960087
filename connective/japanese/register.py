"""A text's register, and so the connectives that may be suggested for it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from connective.japanese.text import fold
from connective.japanese.words import tag

_POLITE = re.compile(
    r"(?:です|でした|でしょう?|ます|ました|ません|ましょう|ませ|ください|下さい)"
    r"(?:[かがねよしなわぞぇえぁあー〜~]|から|ので|のに|けど|けれど|も|もの|もん|っけ)*$"
)
_CASUAL = re.compile(r"(?:[よねさわぞぜ]|かな|っけ|じゃん|けど|だもん)$")
_DRAWN_OUT = re.compile(r"[ぁ-ゖ](?:[ー〜~]+|\(?笑\)?|w+)$")
_TRAILING_NOTES = re.compile(r"(?:\([^()]*\)|\[[^\[\]]*\]|[。!?…*_])+$")
_POLITE_SHARE = 0.5
_CASUAL_SHARE = 0.3


class Ending(NamedTuple):
    is_polite: bool
    is_casual: bool


class Tone(NamedTuple):
    endings: int  # the sentences that show a register
    polite: float  # shares of those
    casual: float

    @property
    def registers(self) -> set[str]:
        """Those of the words that may be suggested."""
        is_polite = self.polite >= _POLITE_SHARE
        if self.casual >= _CASUAL_SHARE:
            return {"neutral", "casual", *(["polite"] if is_polite else [])}
        return {"neutral", "formal", "polite" if is_polite else "plain"}


def tone_of(sentences: Iterable[str]) -> Tone:
    """From the endings of the writer's own sentences. Quoted speech doesn't count."""
    endings = [e for s in sentences if not s.endswith(("」", "』")) and (e := ending_of(s))]
    polite, casual = (sum(e[n] for e in endings) / max(1, len(endings)) for n in (0, 1))
    return Tone(len(endings), polite, casual)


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
    tail = fold(sentence)[-80:].rstrip("。、!?…")
    is_drawn_out = bool(_DRAWN_OUT.search(tail))
    ending = _TRAILING_NOTES.sub("", tail)[-20:]
    is_polite = bool(_POLITE.search(ending))
    if not (is_polite or is_drawn_out) and (not ending or tag(ending)[-1].pos in ("名詞", "記号")):
        return None
    return Ending(is_polite, is_drawn_out or bool(_CASUAL.search(ending)))
