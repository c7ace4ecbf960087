"""Pretraining's tokens a second, against the same models with transformers' stock heads in fp32.

python -m benchmarks.pretraining
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from pretrain.electra.networks import Networks
from pretrain.electra.objectives.corruption import choose, is_word
from pretrain.electra.objectives.loss import Objective
from pretrain.electra.recipe import PRESETS
from pretrain.electra.run import accelerator, parameter_groups
from pretrain.electra.tokenizer import FIRST_WORD, MASK
from pretrain.training.loop import train

_RECIPE = PRESETS["small"]
_ROUNDS, _STEPS = 5, 8


def stock_hybrid(networks: Networks, ids: Tensor) -> Tensor:
    """The hybrid as one would write it on `ForMaskedLM(labels=…)`."""
    masked = choose(ids, _RECIPE.mask_rate)
    guessed = networks.generator(ids.masked_fill(masked, MASK), labels=ids.where(masked, -100))
    samples = torch.multinomial(guessed.logits[masked].detach().softmax(1), 1)[:, 0]
    again = choose(ids, _RECIPE.remask_rate, avoiding=masked)
    shown = ids.masked_scatter(masked, samples).masked_fill(again, MASK)
    read = networks.discriminator(shown, labels=ids.where(again, -100), output_hidden_states=True)
    asked = is_word(ids) & ~again
    logits = networks.detect(read.hidden_states[-1])[asked]
    detection = binary_cross_entropy_with_logits(logits, (shown != ids)[asked].float())
    return guessed.loss + _RECIPE.rtd_weight * detection + _RECIPE.mlm_weight * read.loss


def tokens_per_second(networks: Networks, loss: Callable[[], Tensor]) -> float:
    """Both sides use the same loop and optimiser."""
    ends: list[float] = []

    def on_step(*_: Any) -> None:
        ends.append(time.perf_counter())

    train(parameter_groups(networks, _RECIPE.rate), lambda _: loss(), _STEPS + 1, on_step)
    return _STEPS * _RECIPE.batch * _RECIPE.length / (ends[-1] - ends[0])


def main() -> None:
    processes = accelerator()
    torch.manual_seed(0)
    shape = _RECIPE.batch, _RECIPE.length
    ids = torch.randint(FIRST_WORD, _RECIPE.vocabulary, shape, device=processes.device)
    stock, ours = (
        Networks(_RECIPE, torch.zeros(_RECIPE.vocabulary)).to(processes.device) for _ in range(2)
    )
    objective = processes.prepare_model(Objective(ours.quicken(processes.device), _RECIPE))
    rounds = [
        (
            tokens_per_second(stock, lambda: stock_hybrid(stock, ids)),
            tokens_per_second(ours, lambda: objective(ids)["loss"]),
        )
        for _ in range(_ROUNDS)
    ]
    slow, fast = map(statistics.median, zip(*rounds, strict=True))
    print(f"{processes.device}, mixed precision: {processes.mixed_precision}")
    print(f"stock {slow:,.0f} tokens/s, ours {fast:,.0f}: {fast / slow:.2f} times")


if __name__ == "__main__":
    main()
