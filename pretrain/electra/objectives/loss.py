"""The loss of any objective:

loss = L_MLM(G) + λ·L_RTD + μ·L_MLM(D)
"""

from importlib import import_module

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from pretrain.electra.networks import Networks
from pretrain.electra.objectives.corruption import is_word, mean_loss
from pretrain.electra.recipe import Recipe
from pretrain.training.token_loss import token_losses


class Objective(nn.Module):
    """From a batch to its loss. It is a module so that Accelerate can run it in many processes."""

    def __init__(self, networks: Networks, recipe: Recipe) -> None:
        super().__init__()
        self.networks, self.recipe = networks, recipe
        self._make_batch = import_module(f"{__package__}.{recipe.objective}").make_batch

    def forward(self, original: Tensor, progress: float = 1.0) -> dict[str, Tensor]:
        """`loss`, its unweighted parts, and how well the replacements were found."""
        networks, recipe = self.networks, self.recipe.at(progress)
        batch = self._make_batch(networks, original, recipe)
        states = networks.read(batch.shown)
        figures, loss = {}, states.new_zeros((), dtype=torch.float)
        if batch.generator_loss is not None:
            figures["generator"] = batch.generator_loss
            loss = loss + batch.generator_loss
        if batch.detect is not None:
            logits = networks.detect(states)[batch.detect].float()
            replaced = (batch.shown != original)[batch.detect]  # a lucky sample counts as original
            losses = binary_cross_entropy_with_logits(logits, replaced.float(), reduction="none")
            figures["rtd"] = mean_loss(losses)
            figures["replaced"], figures["flagged"] = replaced.sum(), (logits > 0).sum()
            figures["caught"] = (replaced & (logits > 0)).sum()
            loss = loss + recipe.rtd_weight * figures["rtd"]
        if batch.restore is not None:
            losses = token_losses(networks.restore(states, batch.restore), original[batch.restore])
            figures["mlm"] = mean_loss(losses)
            among = batch.restore if recipe.mlm_average == "masked" else is_word(original)
            weight = 1 if batch.generator_loss is None else recipe.mlm_weight
            loss = loss + weight * losses.sum() / among.sum().clamp(min=1)
        return figures | {"loss": loss}
