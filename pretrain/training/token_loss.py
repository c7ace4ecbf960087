"""Cross-entropy over a vocabulary, in half the passes over it that torch's own takes."""

from typing import Any

import torch
from torch import Tensor


def token_losses(logits: Tensor, tokens: Tensor) -> Tensor:
    """[positions], from [positions, vocabulary]."""
    return _CrossEntropy.apply(logits.float(), tokens[:, None])


class _CrossEntropy(torch.autograd.Function):
    """The gradient is the probabilities less one at the answer, so it is made in their place."""

    @staticmethod
    def forward(context: Any, logits: Tensor, tokens: Tensor) -> Tensor:
        probabilities = logits.softmax(1)
        context.save_for_backward(probabilities, tokens)
        # By way of the likeliest token, whose probability can't underflow.
        log_total = logits.amax(1) - probabilities.amax(1).log()
        return log_total - logits.gather(1, tokens)[:, 0]

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        probabilities, tokens = context.saved_tensors
        weights = gradient[:, None]
        return probabilities.mul_(weights).scatter_add_(1, tokens, -weights), None
