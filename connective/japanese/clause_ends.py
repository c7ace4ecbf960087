"""The link that a pair of clauses was written with, and the clauses of a sentence.

data/clause-endings.csv lists further endings that do the work of a link, such as 場合は. One at the
end of the second clause, such as からだ, points back to the first.
"""

import re
from itertools import pairwise

from connective.data import read_data
from connective.japanese.clauses import splits_of
from connective.japanese.furigana import without_furigana
from connective.japanese.links import links
from connective.japanese.predicates import predicate_of
from connective.japanese.text import fold

_ENDINGS = [
    (row["clause"], re.compile(f"(?:{row['pattern']})$"), row["link"])
    for row in read_data("clause-endings.csv")
]
_UP_TO_AN_OPEN_QUOTE = re.compile(r".*[「『(【](?=[^」』)】]*$)")
_CAUSE, _PURPOSE = "ため", "ために"


def clauses_of(sentence: str) -> list[str]:
    """Each keeps its link and its comma."""
    cuts = [0, *(split.second_start for split in splits_of(sentence)), len(sentence)]
    return [sentence[start:end] for start, end in pairwise(cuts)]


def link_between(first: str, second: str) -> str | None:
    first, second = (fold(without_furigana(each)).rstrip("、,。.!… ") for each in (first, second))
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
