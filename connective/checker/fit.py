"""The model's part in a check: does the written word fit here, and is one wanted where none is?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from connective.inference.result import Prediction
from connective.inventory import Inventory
from connective.japanese.words import tag
from connective.pairs import Pair

if TYPE_CHECKING:
    from connective.inference.encoders.base import OnProgress
    from connective.inference.predictor import Predictor

_RELATION_ABOVE = 0.6


class Thresholds(NamedTuple):
    """benchmarks/checking.py measures them. A version that names none gets those of `fast`."""

    unlikely_below: float = 0.31
    missing_above: float = 0.27


class Judgement(NamedTuple):
    prediction: Prediction
    is_unlikely: bool  # of the written connective
    is_missing: bool  # of a joint that has none


def judge_joints(
    predictor: "Predictor", pairs: Sequence[Pair], on_progress: "OnProgress | None" = None
) -> Iterator[Judgement]:
    """In order. A pair's connective is the written one, or None."""
    usual, limits = (
        usual_shares(predictor),
        Thresholds(**predictor.version.notes.get("thresholds", {})),
    )
    for answer in predictor.predict_many(pairs, "extended", "natural", on_progress):
        if (word := answer.pair.connective) is None:
            yield Judgement(answer, False, want_of_one(answer) > limits.missing_above)
        else:
            # In しかし、それでも… the second word is hidden, so the first can't be judged.
            is_low = lift(word, answer, usual) < limits.unlikely_below
            yield Judgement(answer, is_low and not answer.written, False)


def usual_shares(predictor: "Predictor") -> dict[str, float]:
    """Each relation's share of the connectives in real text."""
    scorer, totals = predictor.scorer(), Counter[str]()
    for word, frequency in zip(scorer.head.words, scorer.head.frequency.tolist(), strict=True):
        if word in scorer.inventory:
            totals[scorer.inventory[word].relation] += frequency
    return {relation: total / totals.total() for relation, total in totals.items()}


def lift(word: str, prediction: Prediction, usual: dict[str, float]) -> float:
    """How much likelier the word's relation is here than anywhere.

    Its plain probability would flag a rare relation wherever it stood.
    """
    relation = prediction.inventory[word].relation
    return prediction.groups[relation] / usual[relation]


def want_of_one(prediction: Prediction) -> float:
    """The chance that a writer puts a connective here, or 0 if its relation is unclear."""
    none, is_clear = prediction.no_connective, max(prediction.groups.values()) > _RELATION_ABOVE
    return 1 - none if none is not None and is_clear else 0.0


def could_take_one(sentence: str, inventory: Inventory) -> bool:
    """Not speech or an aside, and not opened by something that may be a connective already."""
    if sentence.startswith((*"「『（(", *inventory.longest_first)):
        return False
    return tag(sentence)[0].pos != "接続詞"
