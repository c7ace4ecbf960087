"""A text's register, and so the connectives that may be suggested for it."""

import re
from collections.abc import Sequence

from connective.text import fold

_POLITE = re.compile(r"(?:です|でした|でしょう|ます|ました|ません|ましょう|ください)[かがねよ]*$")
_CASUAL = re.compile(r"(?:[よねさわぞぜ]|かな|っけ|じゃん|けど|だもん|[ー〜~笑w])$")
_POLITE_SHARE = 0.5
_CASUAL_SHARE = 0.3


def registers_for(sentences: Sequence[str]) -> set[str]:
    """From the endings of the writer's own sentences. Quoted speech doesn't count."""
    endings = [fold(s).rstrip("。!?…") for s in sentences if not s.endswith(("」", "』"))]

    def share(pattern: re.Pattern[str]) -> float:
        return sum(bool(pattern.search(ending[-12:])) for ending in endings) / max(1, len(endings))

    is_polite, is_casual = share(_POLITE) >= _POLITE_SHARE, share(_CASUAL) >= _CASUAL_SHARE
    if is_casual:
        return {"neutral", "casual", *(["polite"] if is_polite else [])}
    return {"neutral", "formal", "polite" if is_polite else "plain"}
