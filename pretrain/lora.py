"""Tune an encoder's upper layers with low-rank adapters, together with its head."""

import random
import re
from collections.abc import Sequence
from pathlib import Path

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.helpers import disable_input_dtype_casting
from peft.tuners.lora import LoraLayer
from torch import Tensor

from connective.encoder import Encoder, batches_by_length
from connective.templates import ModelInput
from pretrain.head_fitting import HeadChange, cross_entropy
from pretrain.loop import OnStep, train

_RANK = 16
_SCALE = 2
_BATCH_TOKENS = 1536
_ADAPTER_RATE = 5e-4
_HEAD_RATE = 5e-3
_HEAD_LEEWAY = 1.0


def tune_with_adapters(
    encoder: Encoder,
    change: HeadChange,
    inputs: Sequence[ModelInput],
    targets: Tensor,
    log_prior: Tensor,
    *,
    epochs: int,
    checkpoint: Path,
    on_step: OnStep,
) -> dict[str, Tensor]:
    """Train `change` and new adapters in place. Returns the adapters as a version stores them."""
    layers = _add_adapters(encoder)
    batches = shuffled_batches(inputs, _BATCH_TOKENS, epochs)

    def loss_at(step: int) -> Tensor:
        batch = batches[step]
        with (
            torch.autocast("cpu", torch.bfloat16, enabled=encoder.dtype == torch.bfloat16),
            disable_input_dtype_casting(encoder.model),
        ):
            vectors = encoder.forward([inputs[i] for i in batch])
        loss = cross_entropy(change(vectors) + log_prior[batch], targets[batch])
        return loss + change.penalty(_HEAD_LEEWAY) / len(inputs)

    groups = [
        {"params": [p for p in encoder.model.parameters() if p.requires_grad], "lr": _ADAPTER_RATE},
        {"params": change.parameters(), "lr": _HEAD_RATE},
    ]
    train(groups, loss_at, len(batches), on_step, checkpoint=checkpoint)
    adapter = {}
    for name, layer in layers.items():
        adapter[f"{name}.down"] = layer.get_parameter("lora_A.default.weight").detach().half()
        adapter[f"{name}.up"] = (
            layer.get_parameter("lora_B.default.weight").detach() * _SCALE
        ).half()
    return adapter


def shuffled_batches(inputs: Sequence[ModelInput], tokens: int, epochs: int) -> list[list[int]]:
    """Each epoch's batches in turn. A batch is of like length, and is drawn anew each epoch."""
    generator = random.Random(0)
    batches = []
    for _ in range(epochs):
        order = generator.sample(range(len(inputs)), len(inputs))
        epoch = list(batches_by_length([inputs[i] for i in order], tokens))
        batches += [[order[i] for i in batch] for batch in generator.sample(epoch, len(epoch))]
    return batches


def _add_adapters(encoder: Encoder) -> dict[str, torch.nn.Module]:
    """Every linear map in the upper two thirds. The lowest third then needs no backward pass."""
    body = encoder.model.base_model
    lowest = encoder.model.config.num_hidden_layers // 3
    names = [
        name
        for name, module in body.named_modules()
        if isinstance(module, torch.nn.Linear)
        and (number := re.search(r"\.(\d+)\.", name))
        and int(number[1]) >= lowest
    ]
    torch.manual_seed(0)
    inject_adapter_in_model(
        LoraConfig(r=_RANK, lora_alpha=_RANK * _SCALE, target_modules=names), body
    )
    for parameter in body.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.data.float()  # Adam's small steps vanish in bf16
    return {name: module for name, module in body.named_modules() if isinstance(module, LoraLayer)}
