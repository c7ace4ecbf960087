"""The paper's: mask the generator's output again, but never where its input was masked."""

from torch import Tensor

from pretrain.electra.networks import Networks
from pretrain.electra.objectives.corruption import Batch, choose, corrupt, is_word
from pretrain.electra.recipe import Recipe
from pretrain.electra.tokenizer import MASK


def make_batch(networks: Networks, original: Tensor, recipe: Recipe) -> Batch:
    corrupted, masked, loss = corrupt(networks, original, recipe.mask_rate)
    again = choose(original, recipe.remask_rate, avoiding=masked)
    return Batch(corrupted.masked_fill(again, MASK), is_word(original) & ~again, again, loss)
