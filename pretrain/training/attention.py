"""Which attention and which precision a model trains with."""

from typing import Any

import torch

from connective.inference.encoders.base import fastest_dtype


def has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and fastest_dtype() == torch.bfloat16


def use_quickest_attention(model: Any, device: torch.device) -> None:
    """On a CPU in bf16, the fused kernel's backward pass is far slower than plain products."""
    if device.type == "cpu" and has_bf16(device):
        model.set_attn_implementation("eager")
