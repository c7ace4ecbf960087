"""The one training loop."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from connective.formats.files import replacing

if TYPE_CHECKING:
    from accelerate import Accelerator

OnStep = Callable[[int, int, float], None]  # steps done, steps in all, the last loss

CHECKPOINT_SECONDS = 60.0
_WARM_UP = 0.05


def train(
    parameter_groups: list[dict[str, Any]],
    loss_at: Callable[[int], Tensor],
    steps: int,
    on_step: OnStep | None = None,
    *,
    warm_up: int | None = None,
    anneal: bool = True,
    checkpoint: Path | None = None,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    accelerator: "Accelerator | None" = None,
) -> None:
    """Minimise `loss_at(step)` with AdamW. A group decays only if it asks to.

    The batch is a function of the step alone, which is what lets a checkpoint resume a run.
    """
    optimiser = torch.optim.AdamW(parameter_groups, weight_decay=0.0, fused=True)
    parameters = [p for group in optimiser.param_groups for p in group["params"]]
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    done = 0
    if checkpoint and checkpoint.exists():
        done, values, state = torch.load(checkpoint, map_location="cpu")
        optimiser.load_state_dict(state)
        for parameter, value in zip(parameters, values, strict=True):
            parameter.data.copy_(value)

    saves_to = checkpoint if accelerator is None or accelerator.is_main_process else None
    saved_at = time.monotonic()
    for step in range(done, steps):
        share = min(
            (step + 1) / max(1.0, warm_up or _WARM_UP * steps), 1 - step / steps if anneal else 1.0
        )
        for group, peak in zip(optimiser.param_groups, peak_rates, strict=True):
            group["lr"] = peak * share
        loss = loss_at(step)
        optimiser.zero_grad()
        (accelerator.backward if accelerator else Tensor.backward)(loss)
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()

        if on_step:
            on_step(step + 1, steps, loss.item())
        if saves_to and (time.monotonic() - saved_at >= checkpoint_seconds or step + 1 == steps):
            with replacing(saves_to) as draft:
                torch.save((step + 1, [p.data for p in parameters], optimiser.state_dict()), draft)
            saved_at = time.monotonic()
