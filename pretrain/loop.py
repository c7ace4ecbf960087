"""The one training loop."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from connective.files import replacing

OnStep = Callable[[int, int, float], None]  # steps done, steps in all, the last loss

_WARM_UP = 0.05
_CHECKPOINT_EVERY = 50


def train(
    parameter_groups: list[dict[str, Any]],
    loss_at: Callable[[int], Tensor],
    steps: int,
    on_step: OnStep | None = None,
    *,
    warm_up: int | None = None,
    anneal: bool = True,
    checkpoint: Path | None = None,
) -> None:
    """Minimise `loss_at(step)` with Adam.

    The batch is a function of the step alone, which is what lets a checkpoint resume a run.
    """
    optimiser = torch.optim.Adam(parameter_groups)
    parameters = [p for group in optimiser.param_groups for p in group["params"]]
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    done = 0
    if checkpoint and checkpoint.exists():
        done, values, state = torch.load(checkpoint)
        optimiser.load_state_dict(state)
        for parameter, value in zip(parameters, values, strict=True):
            parameter.data.copy_(value)

    for step in range(done, steps):
        share = min(
            (step + 1) / max(1.0, warm_up or _WARM_UP * steps), 1 - step / steps if anneal else 1.0
        )
        for group, peak in zip(optimiser.param_groups, peak_rates, strict=True):
            group["lr"] = peak * share
        loss = loss_at(step)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()

        if checkpoint and ((step + 1) % _CHECKPOINT_EVERY == 0 or step + 1 == steps):
            with replacing(checkpoint) as draft:
                torch.save((step + 1, [p.data for p in parameters], optimiser.state_dict()), draft)
        if on_step:
            on_step(step + 1, steps, loss.item())
