"""The threshold between the null label and the others."""

import torch
from torch import Tensor

_THRESHOLDS = torch.linspace(-3, 3, 25)
_SOFTNESS = 0.5  # in nats


def best_threshold(scores: Tensor, truth: Tensor, null: int) -> float:
    """By how much another label must lead the null one, for the best micro-F1.

    A pair near the threshold counts in part, or a single lucky pair would decide it.
    """
    best, answer = scores.index_fill(1, torch.tensor([null]), -torch.inf).max(1)
    is_answered = ((best - scores[:, null] - _THRESHOLDS[:, None]) / _SOFTNESS).sigmoid()
    hits = (is_answered * (answer == truth)).sum(1)
    f1 = 2 * hits / (is_answered.sum(1) + (truth != null).sum())
    return float(_THRESHOLDS[f1.argmax()]) if hits.any() else 0.0
