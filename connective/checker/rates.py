"""How often a text uses each connective, beside how often its kind of text does.

data/rates.csv has the share of sentences that open with each headword, in uses per thousand.
`python -m benchmarks.rates` counts them in the corpus.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from connective.checker.genre import Kind
from connective.data import read_data
from connective.inventories.inventory import Connective, shipped_inventory


class RelationRate(NamedTuple):
    relation: str
    words: dict[str, int]  # the text's own, the commonest first
    rate: float  # in a hundred sentences
    usual_rate: float


def compared_with(kind: Kind) -> Kind:
    """No corpus of learners' writing is at hand, so theirs is compared with general prose."""
    return "general" if kind == "learner" else kind


@cache
def usual_rates(kind: Kind) -> dict[str, float]:
    """For each headword, the share of sentences that open with it."""
    column = compared_with(kind)
    return {row["word"]: float(row[column]) / 1000 for row in read_data("rates.csv")}


def rates_by_relation(used: Sequence[Connective], sentences: int, kind: Kind) -> list[RelationRate]:
    """The relations that the text uses most come first."""
    usual: dict[str, float] = {}
    for word, share in usual_rates(kind).items():
        relation = shipped_inventory()[word].relation
        usual[relation] = usual.get(relation, 0) + 100 * share
    rates = []
    for relation in dict.fromkeys([*usual, *(connective.relation for connective in used)]):
        words = Counter(connective.word for connective in used if connective.relation == relation)
        rate = 100 * words.total() / max(1, sentences)
        rates.append(
            RelationRate(relation, dict(words.most_common()), rate, usual.get(relation, 0))
        )
    return sorted(rates, key=lambda each: (-each.rate, -each.usual_rate))
