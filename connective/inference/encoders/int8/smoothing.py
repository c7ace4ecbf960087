"""Rewrite XLM-R's linear maps so that int8 can carry their inputs.

A few of its activations are huge, and would leave the rest no levels of the 256. Three changes
that leave each product as it is make them even: every channel is centred, shares its size with
its weights (SmoothQuant), and is mixed with its neighbours by a rotation (QuaRot).
"""

from collections.abc import Iterator, Sequence
from functools import cache
from math import gcd
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

from connective.inference.encoders.base import adapted
from connective.inference.encoders.int8.checkpoint import Checkpoint
from connective.inference.encoders.templates import ModelInput

Weights = tuple[Tensor, Tensor]  # a weight and a bias

_ROTATED_TOGETHER = 32
_SIZE_FLOOR = 0.2  # of the mean: a channel that is quiet in the sample may not always be


class Smoothed(NamedTuple):
    """A linear map whose input is `rotated((x - centre) * gain, block)`."""

    centre: Tensor
    gain: Tensor
    block: int
    weight: Tensor
    bias: Tensor


class Layer(NamedTuple):
    attention: Smoothed  # queries, keys and values; the values come out as `mix` wants them
    mix: Smoothed
    attention_norm: Weights
    widen: Smoothed
    narrow: Smoothed
    output_norm: Weights


def smooth(weight: Tensor, bias: Tensor, sample: Tensor, within: int | None = None) -> Smoothed:
    """`sample` holds typical inputs. No rotation crosses a group of `within` channels."""
    centre = sample.mean(0)
    size = _root_mean_square(sample - centre)
    gain = (_root_mean_square(weight) / (size + _SIZE_FLOOR * size.mean())).sqrt()
    block = gcd(within or len(gain), _ROTATED_TOGETHER)
    return Smoothed(centre, gain, block, rotated(weight / gain, block), bias.addmv(weight, centre))


class SamplePass:
    """One pass in fp32 over some inputs, which shows each map what it will be given."""

    def __init__(
        self, checkpoint: Checkpoint, adapter: dict[str, Tensor], sample: Sequence[ModelInput]
    ) -> None:
        self._checkpoint, self._adapter, self._sample = checkpoint, adapter, sample
        self._lengths = [len(item.ids) for item in sample]
        self._heads: int = checkpoint.config["num_attention_heads"]
        self.embedding_norm = self._weights("roberta.embeddings.LayerNorm")
        self.transform = self._weights("lm_head.dense")
        self.transform_norm = self._weights("lm_head.layer_norm")
        embedded = torch.cat([checkpoint.embed(item.ids) for item in sample])
        self._state = self._normalise(embedded, self.embedding_norm)  # [tokens, width]

    def layers(self) -> Iterator[Layer]:
        """One at a time, since the large model's weights take 1.2 GB in fp32."""
        for number in range(self._checkpoint.config["num_hidden_layers"]):
            yield self._through(f"roberta.encoder.layer.{number}")

    def at_mask(self) -> Tensor:
        """What the decoder reads for each input, once `layers` is exhausted."""
        states = zip(self._state.split(self._lengths), self._sample, strict=True)
        rows = torch.stack([state[item.slot] for state, item in states])
        return self._normalise(gelu(linear(rows, *self.transform)), self.transform_norm)

    def _through(self, layer: str) -> Layer:
        query, key, value = (
            self._weights(f"{layer}.attention.self.{name}") for name in ("query", "key", "value")
        )
        mix, attention_norm, widen, narrow, output_norm = (
            self._weights(f"{layer}.{name}")
            for name in (
                "attention.output.dense",
                "attention.output.LayerNorm",
                "intermediate.dense",
                "output.dense",
                "output.LayerNorm",
            )
        )
        x = self._state
        projected = linear(x, *_stacked(query, key, value))
        attended = torch.cat([self._attend(rows) for rows in projected.split(self._lengths)])
        middle = self._normalise(linear(attended, *mix) + x, attention_norm)
        wide = gelu(linear(middle, *widen))
        self._state = self._normalise(linear(wide, *narrow) + middle, output_norm)

        # Attention averages a head's values, so they can take on the next map's changes for free.
        after = smooth(*mix, attended, within=x.shape[1] // self._heads)
        value = (
            rotated(value[0].T * after.gain, after.block).T,
            rotated((value[1] - after.centre) * after.gain, after.block),
        )
        return Layer(
            smooth(*_stacked(query, key, value), x),
            after,
            attention_norm,
            smooth(*widen, middle),
            smooth(*narrow, wide),
            output_norm,
        )

    def _attend(self, rows: Tensor) -> Tensor:
        """One input's [tokens, 3 × width] to [tokens, width]."""
        by_head = rows.view(1, len(rows), 3, self._heads, -1)
        attended = scaled_dot_product_attention(*by_head.permute(2, 0, 3, 1, 4))
        return attended[0].transpose(0, 1).flatten(1)

    def _normalise(self, x: Tensor, norm: Weights) -> Tensor:
        return layer_norm(x, x.shape[1:], *norm, self._checkpoint.config["layer_norm_eps"])

    def _weights(self, name: str) -> Weights:
        weight, bias = (self._checkpoint.tensor(f"{name}.{part}") for part in ("weight", "bias"))
        return adapted(weight, name.removeprefix("roberta."), self._adapter), bias


def rotated(rows: Tensor, block: int) -> Tensor:
    return (rows.reshape(-1, block) @ hadamard(block)).view(rows.shape)


@cache
def hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5, hadamard(size // 2))


def _stacked(*maps: Weights) -> Weights:
    weights, biases = zip(*maps, strict=True)
    return torch.cat(weights), torch.cat(biases)


def _root_mean_square(rows: Tensor) -> Tensor:
    return rows.square().mean(0).sqrt() + 1e-8
