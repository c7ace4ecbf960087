"""BERT. Of the chosen tokens, eight in ten are masked, one is random and one is left."""

import torch
from torch import Tensor

from pretrain.electra.networks import Networks
from pretrain.electra.objectives.corruption import Batch, choose
from pretrain.electra.recipe import Recipe
from pretrain.electra.tokenizer import FIRST_WORD, MASK


def make_batch(networks: Networks, original: Tensor, recipe: Recipe) -> Batch:
    chosen, lot = choose(original, recipe.mask_rate), torch.rand_like(original, dtype=torch.float)
    shown = original.masked_fill(chosen & (lot < 0.8), MASK)
    random = torch.randint_like(original, FIRST_WORD, networks.vocabulary)
    return Batch(torch.where(chosen & (lot >= 0.9), random, shown), restore=chosen)
