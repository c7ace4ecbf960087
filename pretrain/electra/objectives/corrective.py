"""Find the replacements, and put each right."""

from torch import Tensor

from pretrain.electra.networks import Networks
from pretrain.electra.objectives.corruption import Batch, corrupt, is_word
from pretrain.electra.recipe import Recipe


def make_batch(networks: Networks, original: Tensor, recipe: Recipe) -> Batch:
    corrupted, _, loss = corrupt(networks, original, recipe.mask_rate)
    return Batch(corrupted, is_word(original), corrupted != original, loss)
