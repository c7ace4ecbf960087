"""What an answer rests on: take each word out in turn, and see how far the bars move."""

from math import ceil
from typing import TYPE_CHECKING, NamedTuple

from connective.inventory import InventoryName, Prior
from connective.pairs import Pair
from connective.words import tag

if TYPE_CHECKING:
    from connective.predictor import Predictor

_MAX_SPANS = 24  # a sentence; each costs a pass of the model, so long ones go by phrases
_READ_CHARACTERS = 300  # further from the joint than this, the model reads nothing


class Span(NamedTuple):
    text: str
    weight: float  # the share of the probability that moves when this text is removed


def explain(
    predictor: "Predictor", pair: Pair, inventory: InventoryName, prior: Prior
) -> tuple[list[Span], list[Span]]:
    """The spans of each sentence. Joined, they are the sentence as given."""
    first = [pair.first[:-_READ_CHARACTERS], *_spans(pair.first[-_READ_CHARACTERS:])]
    second = [*_spans(pair.second[:_READ_CHARACTERS]), pair.second[_READ_CHARACTERS:]]
    first, second = list(filter(None, first)), list(filter(None, second))
    variants = [
        pair,
        *(Pair(_without(first, i), pair.second) for i in range(len(first))),
        *(Pair(pair.first, _without(second, i)) for i in range(len(second))),
    ]
    scorer = predictor.scorer()
    candidates = scorer.inventory.select(inventory)
    answers = scorer.probabilities(predictor.vectors(variants), candidates, prior)
    moved = ((answers[1:] - answers[0]).abs().sum(1) / 2).tolist()
    spans = [Span(*item) for item in zip([*first, *second], moved, strict=True)]
    return spans[: len(first)], spans[len(first) :]


def _spans(sentence: str) -> list[str]:
    words, start = [], 0
    for word in tag(sentence):
        end = sentence.find(word.surface, start) + len(word.surface)
        words.append(sentence[start:end])
        start = end
    size = max(1, ceil(len(words) / _MAX_SPANS))
    spans = ["".join(words[i : i + size]) for i in range(0, len(words), size)]
    return [*spans, sentence[start:]]


def _without(spans: list[str], index: int) -> str:
    return "".join(spans[:index] + spans[index + 1 :])
