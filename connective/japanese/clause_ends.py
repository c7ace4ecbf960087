"""The link that a pair of clauses was written with, and the clauses of a sentence.

data/clause-endings.csv lists further endings that do the work of a link, such as 場合は. One at the
end of the second clause, such as からだ, points back to the first.
"""

import re
from itertools import pairwise

from connective.data import read_data
from connective.japanese.clauses import CLOSERS, OPENERS, splits_of
from connective.japanese.links import links
from connective.japanese.predicates import predicate_of
from connective.japanese.text import plain
from connective.japanese.words import tag

_ENDINGS = [
    (row["clause"], re.compile(f"(?:{row['pattern']})$"), row["link"])
    for row in read_data("clause-endings.csv")
]
_UP_TO_AN_OPEN_QUOTE = re.compile(r".*[「『(【](?=[^」』)】]*$)")
_MARKS = re.compile(rf"[{OPENERS}{CLOSERS}]|(?P<comma>[、，]|,(?!\d))\s*")
_ANY_CLAUSE = "続く。"
_CAUSE, _PURPOSE = "ため", "ために"


def clauses_of(sentence: str) -> list[str]:
    """Each keeps its link and its comma."""
    cuts = {split.second_start for split in splits_of(sentence)}
    start = depth = 0
    for mark in _MARKS.finditer(sentence):
        depth = max(0, depth + (mark[0] in OPENERS) - (mark[0] in CLOSERS))
        if mark["comma"] and not depth:
            if _ends_a_clause(plain(sentence[start : mark.start()])) and sentence[mark.end() :]:
                cuts.add(mark.end())
            start = mark.end()
    return [sentence[start:end] for start, end in pairwise([0, *sorted(cuts), len(sentence)])]


def _ends_a_clause(phrase: str) -> bool:
    """With no link: in an ending that works like one, or in the 連用形 (雨が降り、店は静かで、)."""
    words = tag(phrase + "、")[:-1]  # or 咲き would be taken for a noun
    if all(word.form == "*" for word in words):  # その場合は
        return False
    # Without an argument of its own it is an adverb, or one of a list: 同じく、安く、
    is_suspended = words[-1].form.startswith("連用") and any(w.pos == "助詞" for w in words)
    return is_suspended or any(side == "first" and end.search(phrase) for side, end, _ in _ENDINGS)


def goes_on(clause: str) -> bool:
    """Whether its sentence does. People and corpora may leave off the comma or the full stop."""
    text = plain(clause)
    if text.endswith(tuple("、。!?」』")) or not (words := tag(text)):
        return text.endswith("、")
    last = words[-1]
    is_unfinished = last.subtype == "接続助詞" or last.form.startswith(("連用", "仮定"))
    return is_unfinished or link_between(text, _ANY_CLAUSE) is not None


def link_between(first: str, second: str) -> str | None:
    first, second = (plain(each).rstrip("、,。.!… ") for each in (first, second))
    first = _UP_TO_AN_OPEN_QUOTE.sub("", first)
    for split in splits_of(f"{first}、{second}"):
        if split.end == len(first):
            return _in_its_sense(split.link.word, split.first)
    for clause, ending, link in _ENDINGS:
        if found := ending.search(first if clause == "first" else second):
            return _in_its_sense(link, first[: found.start()]) if clause == "first" else link
    return None


def _in_its_sense(link: str, clause: str) -> str:
    """ため gives a purpose after an action that is still to come, and otherwise a cause."""
    if link != _CAUSE or not clause or clause.endswith(("の", "な")):
        return link
    predicate = predicate_of(clause)
    is_purpose = links()[_PURPOSE].can_follow(predicate) and not predicate.is_past
    return _PURPOSE if is_purpose else _CAUSE
