"""Half the sequences are RTD's, with no masks. The others are MLM's, with no replacements."""

import torch
from torch import Tensor

from pretrain.electra.networks import Networks
from pretrain.electra.objectives.corruption import Batch, choose, corrupt, is_word
from pretrain.electra.recipe import Recipe
from pretrain.electra.tokenizer import MASK


def make_batch(networks: Networks, original: Tensor, recipe: Recipe) -> Batch:
    half = len(original) // 2
    corrupted, _, loss = corrupt(networks, original[:half], recipe.mask_rate)
    for_rtd = (torch.arange(len(original), device=original.device) < half)[:, None]
    masked = choose(original, recipe.mask_rate) & ~for_rtd
    shown = torch.cat([corrupted, original[half:]]).masked_fill(masked, MASK)
    return Batch(shown, is_word(original) & for_rtd, masked, loss)
