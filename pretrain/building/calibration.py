"""Make a bar of 60% right six times in ten, on held-out text as it comes."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from connective.inference.head import Head
from connective.inference.scorer import Scorer
from connective.pairs.pair import Pair
from pretrain.training.loop import train

_STEPS = 300
_RATE = 0.05


def calibrate(scorer: Scorer, vectors: Tensor, pairs: Sequence[Pair]) -> tuple[Head, float]:
    """The calibrated head, and its temperature. `pairs` are labelled with the paper's 21.

    Training drew on every source evenly and real text does not, so a word's count alone misses
    how often it is right. Each of the 21 gets a correction to its frequency; their total stays.
    """
    head, words = scorer.head, scorer.inventory.select("paper").words
    columns = head.indices(words)
    scores, counted = scorer.scores(vectors)[:, columns], head.frequency[columns]
    truth = torch.tensor([words.index(str(pair.connective)) for pair in pairs])
    log_temperature = torch.zeros((), requires_grad=True)
    correction = torch.zeros(len(words), requires_grad=True)

    def loss_at(_step: int) -> Tensor:
        logits = scores / log_temperature.exp() + counted.log() + correction
        penalty = correction.square().sum() + log_temperature.square()
        return cross_entropy(logits, truth) + penalty / len(pairs)

    train([{"params": [log_temperature, correction], "lr": _RATE}], loss_at, _STEPS)
    corrected = (counted.log() + correction.detach()).softmax(0) * counted.sum()
    temperature = round(log_temperature.exp().item(), 2)
    frequency = head.frequency.index_copy(0, columns, corrected)
    return replace(head.at_temperature(temperature), frequency=frequency), temperature
