"""The model's part at a link: is a reason written where a contrast is meant, or the reverse?

Links within one of those two are too often interchangeable for a model to tell a wrong one.
"""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from connective.inference.result import Prediction
from connective.inventories.inventory import LINKS
from connective.japanese.links import Link, links
from connective.pairs.pair import Pair

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor

OPPOSITE = {"理由": "逆接", "逆接": "理由"}
# These are right without their relation too: が may only lead in, and ため may give a purpose.
_HAVE_OTHER_USES = ("が", "けど", "ため")
# These two differ in nothing but their relation, so the model tells them apart best.
MINIMAL_PAIR = {"理由": "ので", "逆接": "のに"}
# Log odds against the written link, set on held-out training pairs.
_UNLIKELY_ABOVE, _OTHERS_UNLIKELY_ABOVE = 1.25, 3.0


def can_be_judged(link: Link) -> bool:
    return link.relation in OPPOSITE and link.shows_tense and link.word not in _HAVE_OTHER_USES


def can_judge(predictor: "Predictor") -> bool:
    """A language model as it comes is too sure of itself for the threshold to hold."""
    return predictor.for_links.version.head is not None


def answers_at(predictor: "Predictor", pairs: Sequence[Pair]) -> Iterator[Prediction]:
    return predictor.predict_many(pairs, LINKS, "balanced")


def odds_against(word: str, answer: Prediction) -> float:
    """Log odds of the opposite relation: the mean of those by all its links, and by the pair."""
    own = links()[word].relation
    other, shares, chances = OPPOSITE[own], answer.groups, answer.probabilities
    by_relation = _log_ratio(shares[other], shares[own])
    by_pair = _log_ratio(chances[MINIMAL_PAIR[other]], chances[MINIMAL_PAIR[own]])
    return (by_relation + by_pair) / 2


def is_unlikely(word: str, answer: Prediction) -> bool:
    """A user's own label for these clauses decides, if the version recalls one."""
    if answer.recalled:
        return links()[answer.top].relation == OPPOSITE[links()[word].relation]
    threshold = _UNLIKELY_ABOVE if word in MINIMAL_PAIR.values() else _OTHERS_UNLIKELY_ABOVE
    return odds_against(word, answer) > threshold


def _log_ratio(one: float, other: float) -> float:
    return math.log((one + 1e-9) / (other + 1e-9))
