"""The one training loop."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from connective.formats.files import replacing
from pretrain.training.muon import Muon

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
    """Minimise `loss_at(step)` with AdamW. A group may ask for `weight_decay`, and for `muon`.

    The batch is a function of the step alone, which is what lets a checkpoint resume a run.
    """
    optimisers = _optimisers(parameter_groups)
    parameters = [p for group in _groups(optimisers) for p in group["params"]]
    peak_rates = [group["lr"] for group in _groups(optimisers)]
    done = 0
    if checkpoint and checkpoint.exists():
        done, values, *states = torch.load(checkpoint, map_location="cpu")
        for optimiser, state in zip(optimisers, states, strict=True):
            optimiser.load_state_dict(state)
        for parameter, value in zip(parameters, values, strict=True):
            parameter.data.copy_(value)

    saves_to = checkpoint if accelerator is None or accelerator.is_main_process else None
    saved_at = time.monotonic()
    for step in range(done, steps):
        share = min(
            (step + 1) / max(1.0, warm_up or _WARM_UP * steps), 1 - step / steps if anneal else 1.0
        )
        for group, peak in zip(_groups(optimisers), peak_rates, strict=True):
            group["lr"] = peak * share
        loss = loss_at(step)
        for optimiser in optimisers:
            optimiser.zero_grad()
        (accelerator.backward if accelerator else Tensor.backward)(loss)
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        for optimiser in optimisers:
            optimiser.step()

        if on_step:
            on_step(step + 1, steps, loss.item())
        if saves_to and (time.monotonic() - saved_at >= checkpoint_seconds or step + 1 == steps):
            with replacing(saves_to) as draft:
                states = [optimiser.state_dict() for optimiser in optimisers]
                torch.save((step + 1, [p.data for p in parameters], *states), draft)
            saved_at = time.monotonic()


def _optimisers(groups: list[dict[str, Any]]) -> list[torch.optim.Optimizer]:
    for_muon = [group for group in groups if group.get("muon")]
    others = [group for group in groups if not group.get("muon")]
    adamw = torch.optim.AdamW(others, weight_decay=0.0, fused=True)
    return [adamw, Muon(for_muon)] if for_muon else [adamw]


def _groups(optimisers: list[torch.optim.Optimizer]) -> list[dict[str, Any]]:
    """Asked for anew each time, since loading a checkpoint replaces them."""
    return [group for optimiser in optimisers for group in optimiser.param_groups]
