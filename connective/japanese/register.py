"""A text's register, and so the connectives that may be suggested for it."""

import re
from collections.abc import Sequence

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


def registers_for(sentences: Sequence[str]) -> set[str]:
    """From the endings of the writer's own sentences. Quoted speech doesn't count."""
    styles = [style for s in sentences if not s.endswith(("」", "』")) and (style := _style_of(s))]
    polite, casual = (sum(style[n] for style in styles) / max(1, len(styles)) for n in (0, 1))
    is_polite = polite >= _POLITE_SHARE
    if casual >= _CASUAL_SHARE:
        return {"neutral", "casual", *(["polite"] if is_polite else [])}
    return {"neutral", "formal", "polite" if is_polite else "plain"}


def registers_against(first: str, second: str) -> frozenset[str]:
    """The registers that would jar between two sentences. Casual and formal words seldom do."""
    styles = [style for s in (first, second) if (style := _style_of(s.rstrip("」』 \u3000")))]
    if any(is_polite for is_polite, _ in styles):
        return frozenset({"plain", "literary"})
    if any(is_casual for _, is_casual in styles):
        return frozenset({"polite", "plain", "literary"})
    return frozenset({"polite"} if styles else ())


def _style_of(sentence: str) -> tuple[bool, bool] | None:
    """Whether it is polite, and whether casual. One that ends on a noun shows neither."""
    tail = fold(sentence)[-80:].rstrip("。、!?…")
    is_drawn_out = bool(_DRAWN_OUT.search(tail))
    ending = _TRAILING_NOTES.sub("", tail)[-20:]
    if not is_drawn_out and (not ending or tag(ending)[-1].pos in ("名詞", "記号")):
        return None
    return bool(_POLITE.search(ending)), is_drawn_out or bool(_CASUAL.search(ending))
