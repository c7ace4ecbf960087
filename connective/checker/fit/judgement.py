"""The model's part in a check: does the written word fit here, and is one wanted where none is?"""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from connective.checker.fit.evidence import Evidence, is_in_doubt, second_look
from connective.checker.fit.openings import opens_with_a_link
from connective.checker.fit.thresholds import thresholds_of
from connective.inference.result import Prediction
from connective.inventories.inventory import NO_CONNECTIVE, WHOLE, Inventory
from connective.pairs.pair import Pair

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor

BEFORE = "before"  # the key under which a pair may carry the sentence before its first
NARROW_MARGIN = 4.0  # a word whose lift is under this many times the threshold isn't yet safe
_MOST_LIFT = 10.0
_TURN_SHARE = 2 / 3  # of the threshold for a missing word; set on held-out paragraph openings


class Judgement(NamedTuple):
    prediction: Prediction
    is_unlikely: bool  # of the written connective
    is_missing: bool  # of a joint that has none
    margin: float = math.inf  # how many times its threshold a written word's lift is
    is_turn: bool = False  # of a bare joint: its second sentence leads away from the first


def judge_joints(predictor: "Predictor", pairs: Sequence[Pair]) -> Iterator[Judgement]:
    """In order. A pair's connective is the written one, or None."""
    evidence, limits = Evidence(predictor.scorer()), thresholds_of(predictor)
    answers = predictor.predict_many(pairs, WHOLE, "natural")
    for pair, answer in zip(pairs, answers, strict=True):
        if answer.written:  # in しかし、それでも… the second word is hidden from the model
            yield Judgement(answer, False, False)
        elif pair.connective:
            yield _of_written(predictor, evidence, answer, limits.unlikely_below)
        else:
            yield _of_bare(predictor, evidence, answer, limits.missing_above)


def could_take_one(sentence: str, inventory: Inventory) -> bool:
    """Not speech or an aside, and not opened by something that links it already."""
    return not sentence.startswith(tuple('「『（(“"')) and not opens_with_a_link(
        sentence, inventory
    )


def _of_written(
    predictor: "Predictor", evidence: Evidence, answer: Prediction, threshold: float
) -> Judgement:
    inventory, word = answer.inventory, str(answer.pair.connective)
    if labelled := [w for w in _labels_for(predictor, answer.pair) if w in inventory]:
        relations = {inventory[each].relation for each in labelled}
        return Judgement(answer, inventory[word].relation not in relations, False)

    def lift_in(prediction: Prediction) -> float:
        return float(evidence.lifts(evidence.row_of(prediction))[0, inventory.words.index(word)])

    lift, pair = lift_in(answer), answer.pair
    if lift < threshold * NARROW_MARGIN and (before := pair.extra.get(BEFORE)):
        # A connective may reach back past one sentence. Infinity here means only "it fits".
        wider = [Pair(before + pair.first, pair.second)]
        with_context = lift_in(next(predictor.predict_many(wider, WHOLE, "natural")))
        lift = math.sqrt(lift * min(with_context, _MOST_LIFT))
    looks_again = predictor.version.fit and is_in_doubt(lift, threshold)
    factor = second_look(predictor, answer.pair) if looks_again else 1
    return Judgement(
        answer, lift * factor < threshold, False, lift / threshold if threshold else math.inf
    )


def _of_bare(
    predictor: "Predictor", evidence: Evidence, answer: Prediction, threshold: float
) -> Judgement:
    if answer.no_connective is None or not could_take_one(answer.pair.second, answer.inventory):
        return Judgement(answer, False, False)
    if labelled := _labels_for(predictor, answer.pair):
        return Judgement(answer, False, NO_CONNECTIVE not in labelled)
    want = float(evidence.wants(evidence.row_of(answer), [answer.no_connective])[0])
    # A weak model has a low threshold, and would see too many turns.
    is_turn = evidence.turn(answer) > _TURN_SHARE * max(threshold, 0.5)
    return Judgement(answer, False, want > threshold, is_turn=is_turn)


def _labels_for(predictor: "Predictor", pair: Pair) -> list[str]:
    """The words that users gave this very pair, as the best choice or as one that also fits."""
    memory, head = predictor.version.memory, predictor.version.head
    if memory is None or head is None or pair.key not in memory.rows:
        return []
    return [head.words[column] for column in memory.targets[memory.rows[pair.key]].nonzero()[0]]
