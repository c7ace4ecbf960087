"""Low-rank adapters in an encoder's upper layers."""

import re
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor

_RANK = 16
_SCALE = 2
_DOWN, _UP = "lora_A.default.weight", "lora_B.default.weight"


def add_adapters(model: Any, start: dict[str, Tensor]) -> None:
    """To every linear map in the upper two thirds. The lowest third then needs no backward pass.

    They begin as `start`, or change nothing if that is empty.
    """
    body = model.base_model
    lowest = model.config.num_hidden_layers // 3
    names = [
        name
        for name, module in body.named_modules()
        if isinstance(module, torch.nn.Linear)
        and (number := re.search(r"\.(\d+)\.", name))
        and int(number[1]) >= lowest
    ]
    torch.manual_seed(0)
    model.requires_grad_(False)
    inject_adapter_in_model(
        LoraConfig(r=_RANK, lora_alpha=_RANK * _SCALE, target_modules=names), body
    )
    for parameter in body.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.data.float()  # Adam's small steps vanish in bf16
    for name in names if start else ():
        body.get_parameter(f"{name}.{_DOWN}").data.copy_(start[f"{name}.down"])
        body.get_parameter(f"{name}.{_UP}").data.copy_(start[f"{name}.up"].float() / _SCALE)


def stored_adapters(model: Any) -> dict[str, Tensor]:
    """As a version keeps them."""
    adapter = {}
    for name, layer in model.base_model.named_modules():
        if isinstance(layer, LoraLayer):
            adapter[f"{name}.down"] = layer.get_parameter(_DOWN).detach().half()
            adapter[f"{name}.up"] = (layer.get_parameter(_UP).detach() * _SCALE).half()
    return {name: tensor.cpu() for name, tensor in adapter.items()}
