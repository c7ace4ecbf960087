"""What the objectives make their batches from. Ids and masks are [sequences, positions]."""

from typing import NamedTuple

import torch
from torch import Tensor

from pretrain.electra.networks import Networks
from pretrain.electra.tokenizer import FIRST_WORD, MASK
from pretrain.training.token_loss import token_losses


class Batch(NamedTuple):
    shown: Tensor
    detect: Tensor | None = None  # where it must say whether the token was replaced
    restore: Tensor | None = None  # where it must name the original token
    generator_loss: Tensor | None = None


def is_word(ids: Tensor) -> Tensor:
    return ids >= FIRST_WORD


def choose(ids: Tensor, rate: float, avoiding: Tensor | None = None) -> Tensor:
    """That share of each sequence's words, and at least one."""
    free = is_word(ids) if avoiding is None else is_word(ids) & ~avoiding
    rank = torch.rand_like(ids, dtype=torch.float).masked_fill(~free, 2).argsort(1).argsort(1)
    return free & (rank < (is_word(ids).sum(1, keepdim=True) * rate).round().clamp(min=1))


def corrupt(networks: Networks, original: Tensor, rate: float) -> tuple[Tensor, Tensor, Tensor]:
    """The generator's output, where its input was masked, and its loss."""
    masked = choose(original, rate)
    logits = networks.generate(original.masked_fill(masked, MASK), masked).float()
    loss = mean_loss(token_losses(logits, original[masked]))
    return original.masked_scatter(masked, sample(logits)), masked, loss


@torch.no_grad()
def sample(logits: Tensor) -> Tensor:
    """A word for each row. Inverting the distribution takes one random number, not one a word."""
    cumulative = logits[:, FIRST_WORD:].softmax(1, dtype=torch.float32).cumsum(1)
    lot = torch.rand_like(cumulative[:, :1]) * cumulative[:, -1:]
    return FIRST_WORD + torch.searchsorted(cumulative, lot)[:, 0]


def mean_loss(losses: Tensor) -> Tensor:
    """Zero, not NaN, where nothing was scored."""
    return losses.sum() / max(1, len(losses))
