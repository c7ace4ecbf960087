"""A linear map in int8, or in floats."""

import warnings
from collections.abc import Callable
from functools import cache
from math import gcd

import torch
from torch import Tensor
from torch.nn.functional import linear

Linear = Callable[[Tensor], Tensor]
# From a weight, a bias and a sample of the inputs that the map will get.
MakeLinear = Callable[[Tensor, Tensor, Tensor], Linear]

_ROTATED_TOGETHER = 32
_SIZE_FLOOR = 0.2  # of the mean: a channel that is quiet in the sample may not always be


def has_int8() -> bool:
    return "fbgemm" in torch.backends.quantized.supported_engines


def in_floats(dtype: torch.dtype) -> MakeLinear:
    def make(weight: Tensor, bias: Tensor, _sample: Tensor) -> Linear:
        weight, bias = weight.to(dtype), bias.to(dtype)
        return lambda x: linear(x.to(dtype), weight, bias).float()

    return make


def in_int8(weight: Tensor, bias: Tensor, sample: Tensor) -> Linear:
    """A few of XLM-R's activations are huge, and would leave the rest no levels of the 256.

    Four changes that leave the product as it is make them even: each channel is centred, shares
    its size with its weights (SmoothQuant), and is mixed with its neighbours by a rotation
    (QuaRot); then each token gets a scale of its own.
    """
    centre = sample.mean(0)
    size = _root_mean_square(sample - centre)
    gain = (_root_mean_square(weight) / (size + _SIZE_FLOOR * size.mean())).sqrt()
    shift, bias = -centre * gain, bias.addmv(weight, centre)
    packed = _packed(_rotated(weight / gain))
    multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default

    def apply(x: Tensor) -> Tensor:
        x = _rotated(torch.addcmul(shift, x, gain))
        peak = x.abs().amax(1, keepdim=True).add_(1e-12)
        product = multiply(x.div_(peak), 1 / 127, 128, packed)
        return torch.addcmul(bias, product, peak, out=product)

    return apply


def _root_mean_square(rows: Tensor) -> Tensor:
    return rows.square().mean(0).sqrt() + 1e-8


def _rotated(rows: Tensor) -> Tensor:
    block = gcd(rows.shape[1], _ROTATED_TOGETHER)
    return (rows.view(-1, block) @ _hadamard(block)).view_as(rows)


@cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5, _hadamard(size // 2))


def _packed(weight: Tensor) -> object:
    # Without VNNI two products are summed in 16 bits, which weights of 8 bits would overflow.
    levels = 127 if torch.cpu.get_capabilities().get("avx512_vnni") else 63
    steps = weight.abs().amax(1).clamp(min=1e-12) / levels
    zeros = torch.zeros(len(steps), dtype=torch.long)
    with warnings.catch_warnings(action="ignore"):  # that torch will drop its quantised tensors
        quantised = torch.quantize_per_channel(weight, steps, zeros, 0, torch.qint8)
    return torch.ops.quantized.linear_prepack(quantised, None)
