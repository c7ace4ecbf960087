"""Pretraining's tokens a second, against the same models with transformers' stock heads.

python -m benchmarks.pretraining [--compile] [--profile]

Both sides use bf16 where the hardware has it. --compile also times each under torch.compile, which
takes minutes to start. --profile says which operators the time goes to.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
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
_STEPS = 8


def stock_hybrid(networks: Networks, ids: Tensor) -> Tensor:
    """The hybrid as one would write it on `ForMaskedLM(labels=…)`."""
    masked = choose(ids, _RECIPE.mask_rate)
    guessed = networks.generator(ids.masked_fill(masked, MASK), labels=ids.where(masked, -100))
    samples = torch.multinomial(guessed.logits[masked].detach().float().softmax(1), 1)[:, 0]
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


def profile(networks: Networks, loss: Callable[[], Tensor]) -> None:
    with torch.profiler.profile() as profiler:
        tokens_per_second(networks, loss)
    clock = "self_device_time_total" if torch.cuda.is_available() else "self_cpu_time_total"
    print(profiler.key_averages().table(sort_by=clock, row_limit=12))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--profile", action="store_true")
    parser.add_argument("--rounds", type=int, default=5)
    given, processes = parser.parse_args(), accelerator()
    torch.manual_seed(0)
    shape = _RECIPE.batch, _RECIPE.length
    ids = torch.randint(FIRST_WORD, _RECIPE.vocabulary, shape, device=processes.device)

    def stock_loss(networks: Networks) -> Tensor:
        with processes.autocast():
            return stock_hybrid(networks, ids)

    def contender(name: str) -> tuple[Networks, Callable[[], Tensor]]:
        networks = Networks(_RECIPE, torch.zeros(_RECIPE.vocabulary)).to(processes.device)
        if name.endswith("compiled"):  # the encoders alone: choosing masks would break the graph
            for model in networks.discriminator, networks.generator:
                model.base_model.compile()
        if name.startswith("stock"):
            return networks, partial(stock_loss, networks)
        objective = processes.prepare_model(Objective(networks.quicken(processes.device), _RECIPE))
        return networks, lambda: objective(ids)["loss"]

    names = ["stock", "ours", *["stock, compiled", "ours, compiled"] * given.compile]
    contenders = {name: contender(name) for name in names}
    rounds = [[tokens_per_second(*contenders[n]) for n in names] for _ in range(given.rounds)]
    speeds = list(map(statistics.median, zip(*rounds, strict=True)))
    print(f"{processes.device}, mixed precision: {processes.mixed_precision}")
    for name, speed in zip(names, speeds, strict=True):
        print(f"{name}: {speed:,.0f} tokens/s, {speed / speeds[0]:.2f} times stock")
    if given.profile:
        profile(*contenders["ours"])


if __name__ == "__main__":
    main()
