"""A sentence's ending, rewritten as a reason: 好きです becomes 好きだからです."""

from collections.abc import Mapping
from typing import NamedTuple

from connective.japanese.conjugation import negative, past
from connective.japanese.words import Word


class Repair(NamedTuple):
    start: int
    end: int
    text: str
    phrase: str  # the whole predicate as it will read


def as_reason(words: Mapping[int, Word], plain_copula: str) -> Repair | None:
    """`words` are a sentence's, by start. None where the ending has no sure plain form."""
    starts = list(words)
    while starts and words[starts[-1]].pos == "記号":
        starts.pop()
    if not starts:
        return None
    end = starts[-1] + len(words[starts[-1]].surface)
    while starts and words[starts[-1]].surface in ("よ", "ね"):
        starts.pop()
    kept = [words[start] for start in starts]
    if not (rewritten := _plain_ending(kept)):
        return None
    count, ending, is_polite = rewritten
    first = len(kept) - count
    head = first if ending and kept[first].pos == "動詞" else first - 1
    while head > 0 and (
        kept[head].pos in ("助詞", "助動詞") or kept[head].subtype in ("非自立", "接尾")
    ):
        head -= 1
    head -= head > 0 and kept[head].lemma == "する" and kept[head - 1].pos == "名詞"
    text = ending + "から" + ("です" if is_polite else plain_copula)
    return Repair(starts[first], end, text, "".join(w.surface for w in kept[head:first]) + text)


def _plain_ending(words: list[Word]) -> tuple[int, str, bool] | None:
    """How many words go, what から follows in their place, and whether they were polite."""
    if len(words) < 2:
        return None
    for count in range(1, min(5, len(words))):
        ending, before = "".join(word.surface for word in words[-count:]), words[-count - 1]
        if before.pos == "動詞" or before.lemma == "ある":
            plain = {
                "ます": before.lemma,
                "ました": past(before) if before.lemma != "ござる" else "",
                "ません": negative(before),
                "ませんでした": negative(before)[:-1] + "かった",
            }
            if ending in plain:
                return (count + 1, plain[ending], True) if before.lemma != "ござる" else None
        if ending == "です":
            return count, "" if before.pos in ("形容詞", "助動詞") else "だ", True
        if ending == "でした" and before.surface != "ん":
            return count, "だった", True
    last = words[-1]
    if last.form == "基本形" and last.lemma not in ("う", "ます", "ん"):
        return 1, last.surface, False
    return None
