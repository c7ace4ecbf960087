"""A sentence's ending, rewritten as a reason: 好きです becomes 好きだからです.

data/plain-verbs.csv has the verbs whose plain form isn't the one that ipadic gives. Its pattern
matches the sentence up to ます.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from connective.data import read_data
from connective.japanese.conjugation import negative, past
from connective.japanese.modality import has_misjoined_kara
from connective.japanese.words import Word

_PLAIN_VERBS = read_data("plain-verbs.csv")
_LEANING = ("ある", "ない", "しれる")  # they say little without the words before them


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
    if not (rewritten := _rejoined(kept) or _plain_ending(kept)):
        return None
    count, ending, is_polite = rewritten
    first = len(kept) - count
    is_predicate = kept[first].pos in ("動詞", "形容詞") and kept[first].lemma not in _LEANING
    head = first if ending and is_predicate else first - 1
    while head > 0 and (
        kept[head].pos in ("助詞", "助動詞") or kept[head].subtype in ("非自立", "接尾")
    ):
        head -= 1
    head -= head > 0 and kept[head].lemma == "する" and kept[head - 1].pos == "名詞"
    text = ending + "から" + ("です" if is_polite else plain_copula)
    return Repair(starts[first], end, text, "".join(w.surface for w in kept[head:first]) + text)


def _rejoined(words: list[Word]) -> tuple[int, str, bool] | None:
    """As `_plain_ending`, for a からです after the wrong form."""
    if not has_misjoined_kara(words):
        return None
    is_stem = words[-3].subtype == "形容動詞語幹"
    count, ending, _ = _plain_ending(words[:-2]) or (0, "だ" * is_stem, False)
    return count + 2, ending, words[-1].surface == "です"


def _plain_ending(words: list[Word]) -> tuple[int, str, bool] | None:
    """How many words go, what から follows in their place, and whether they were polite."""
    if len(words) < 2:
        return None
    for count in range(1, min(5, len(words))):
        ending, before = "".join(word.surface for word in words[-count:]), words[-count - 1]
        if before.pos == "動詞" or before.lemma in ("ある", "ござる"):
            verb = _plain_verb(words[:-count])
            plain = {
                "ます": verb.lemma,
                "ました": past(verb),
                "ません": negative(verb),
                "ませんでした": negative(verb)[:-1] + "かった",
            }
            if ending in plain:
                return count + 1, plain[ending], True
        if ending == "です" and before.surface != "ん":
            return count, "" if before.pos in ("形容詞", "助動詞") else "だ", True
        if ending == "でした" and before.surface != "ん":
            return count, "だった", True
    last = words[-1]
    if last.form == "基本形" and last.lemma not in ("う", "ます", "です", "ん"):
        return 1, last.surface, False
    return None


def _plain_verb(words: list[Word]) -> Word:
    """The last word, unless it is used only with ます or its stem is also another verb's."""
    text = "".join(word.surface for word in words)
    for row in _PLAIN_VERBS:
        if re.search(row["pattern"], text):
            return words[-1]._replace(lemma=row["lemma"], conjugation=row["conjugation"])
    return words[-1]
