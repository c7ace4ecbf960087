"""The five objectives. Each says what the discriminator is shown, and what it is asked where.

    loss = L_MLM(G) + λ·L_RTD + μ·L_MLM(D)

Ids and the masks over them are [sequences, positions].
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from pretrain.electra.networks import Networks
from pretrain.electra.recipe import Recipe
from pretrain.electra.tokenizer import FIRST_WORD, MASK


class Task(NamedTuple):
    shown: Tensor
    detect: Tensor | None = None  # where it must say whether the token was replaced
    restore: Tensor | None = None  # where it must name the original token
    generator_loss: Tensor | None = None


def mlm(networks: Networks, original: Tensor, recipe: Recipe) -> Task:
    """BERT. Of the chosen tokens, eight in ten are masked, one is random and one is left."""
    chosen, lot = choose(original, recipe.mask_rate), torch.rand_like(original, dtype=torch.float)
    shown = original.masked_fill(chosen & (lot < 0.8), MASK)
    random = torch.randint_like(original, FIRST_WORD, networks.vocabulary)
    return Task(torch.where(chosen & (lot >= 0.9), random, shown), restore=chosen)


def rtd(networks: Networks, original: Tensor, recipe: Recipe) -> Task:
    """ELECTRA."""
    corrupted, _, loss = corrupt(networks, original, recipe.mask_rate)
    return Task(corrupted, detect=is_word(original), generator_loss=loss)


def hybrid(networks: Networks, original: Tensor, recipe: Recipe) -> Task:
    """The paper's: mask the generator's output again, but never where its input was masked."""
    corrupted, masked, loss = corrupt(networks, original, recipe.mask_rate)
    again = choose(original, recipe.remask_rate, avoiding=masked)
    return Task(corrupted.masked_fill(again, MASK), is_word(original) & ~again, again, loss)


def split(networks: Networks, original: Tensor, recipe: Recipe) -> Task:
    """Half the sequences are RTD's, with no masks. The others are MLM's, with no replacements."""
    half = len(original) // 2
    corrupted, _, loss = corrupt(networks, original[:half], recipe.mask_rate)
    for_rtd = (torch.arange(len(original), device=original.device) < half)[:, None]
    masked = choose(original, recipe.mask_rate) & ~for_rtd
    shown = torch.cat([corrupted, original[half:]]).masked_fill(masked, MASK)
    return Task(shown, is_word(original) & for_rtd, masked, loss)


def corrective(networks: Networks, original: Tensor, recipe: Recipe) -> Task:
    """Find the replacements, and put each right."""
    corrupted, _, loss = corrupt(networks, original, recipe.mask_rate)
    return Task(corrupted, is_word(original), corrupted != original, loss)


OBJECTIVES: dict[str, Callable[[Networks, Tensor, Recipe], Task]] = {
    objective.__name__: objective for objective in (mlm, rtd, hybrid, split, corrective)
}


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
    loss = _mean(cross_entropy(logits, original[masked], reduction="none"))
    return original.masked_scatter(masked, sample(logits)), masked, loss


@torch.no_grad()
def sample(logits: Tensor) -> Tensor:
    """A word for each row. Inverting the distribution takes one random number, not one a word."""
    cumulative = logits[:, FIRST_WORD:].softmax(1, dtype=torch.float32).cumsum(1)
    lot = torch.rand_like(cumulative[:, :1]) * cumulative[:, -1:]
    return FIRST_WORD + torch.searchsorted(cumulative, lot)[:, 0]


class Objective(nn.Module):
    """From a batch to its loss. It is a module so that Accelerate can run it in many processes."""

    def __init__(self, networks: Networks, recipe: Recipe) -> None:
        super().__init__()
        self.networks, self.recipe = networks, recipe

    def forward(self, original: Tensor) -> dict[str, Tensor]:
        """`loss`, its unweighted parts, and how well the replacements were found."""
        networks, recipe = self.networks, self.recipe
        task = OBJECTIVES[recipe.objective](networks, original, recipe)
        states = networks.read(task.shown)
        figures, loss = {}, states.new_zeros((), dtype=torch.float)
        if task.generator_loss is not None:
            figures["generator"] = task.generator_loss
            loss = loss + task.generator_loss
        if task.detect is not None:
            logits = networks.detect(states)[task.detect].float()
            replaced = (task.shown != original)[task.detect]  # a lucky sample counts as original
            losses = binary_cross_entropy_with_logits(logits, replaced.float(), reduction="none")
            figures["rtd"] = _mean(losses)
            figures["replaced"], figures["flagged"] = replaced.sum(), (logits > 0).sum()
            figures["caught"] = (replaced & (logits > 0)).sum()
            loss = loss + recipe.rtd_weight * figures["rtd"]
        if task.restore is not None:
            logits = networks.restore(states, task.restore).float()
            losses = cross_entropy(logits, original[task.restore], reduction="none")
            figures["mlm"] = _mean(losses)
            among = task.restore if recipe.mlm_average == "masked" else is_word(original)
            weight = 1 if task.generator_loss is None else recipe.mlm_weight
            loss = loss + weight * losses.sum() / among.sum().clamp(min=1)
        return figures | {"loss": loss}


def _mean(losses: Tensor) -> Tensor:
    """Zero, not NaN, where nothing was scored."""
    return losses.sum() / max(1, len(losses))
