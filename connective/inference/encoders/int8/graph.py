"""Write the smoothed encoder as an ONNX graph, with int8 weights and a scale for each token.

embedded  [inputs, length, width]   padded
lengths   [inputs]
slots     [inputs]                  each mask's row, among all inputs × length
shares    [inputs, 1, length]       each token's weight in its input's mean
vectors   [inputs, features]        the output
"""

from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from connective.formats.files import replacing
from connective.inference.encoders.int8.smoothing import (
    Layer,
    SamplePass,
    Smoothed,
    Weights,
    hadamard,
)
from connective.inference.encoders.spec import EncoderSpec

_WEIGHTS = "weights.bin"
_FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators
_ALIGNMENT = 1 << 16  # lets a weight be mapped from the file on every system
_INPUTS = {
    "embedded": TensorProto.FLOAT,
    "lengths": TensorProto.INT32,
    "slots": TensorProto.INT64,
    "shares": TensorProto.FLOAT,
}


def write_graph(
    path: Path, sample: SamplePass, spec: EncoderSpec, config: dict[str, Any], levels: int
) -> None:
    """Weights take values up to ±`levels`, and go in a file beside `path`, which comes last."""
    with replacing(path.with_name(_WEIGHTS)) as draft, draft.open("wb") as weights:
        graph = _Graph(weights)
        _Encoder(graph, config, levels).write(sample, spec)
    with replacing(path) as draft:
        draft.write_bytes(graph.serialised())


class _Graph:
    def __init__(self, weights: IO[bytes]) -> None:
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
        """An input is an earlier output's name, or a constant. Returns the new names."""
        given = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        names = [f"{operator}{len(self._nodes)}.{number}" for number in range(outputs)]
        self._nodes.append(helper.make_node(operator, given, names, **attributes))
        return names if outputs > 1 else names[0]

    def serialised(self) -> bytes:
        """The last node gives the output."""
        inputs = [helper.make_tensor_value_info(name, kind, None) for name, kind in _INPUTS.items()]
        output = helper.make_tensor_value_info(self._nodes[-1].output[0], TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", inputs, [output], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9).SerializeToString()

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        array = value.contiguous().numpy() if isinstance(value, Tensor) else np.asarray(value)
        if array.dtype != np.int8:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        offset = self._weights.seek(-self._weights.tell() % _ALIGNMENT, 1)
        place = {"location": _WEIGHTS, "offset": offset, "length": self._weights.write(array.data)}
        self._constants.append(
            TensorProto(
                name=name,
                dims=array.shape,
                data_type=TensorProto.INT8,
                data_location=TensorProto.EXTERNAL,
                external_data=[{"key": key, "value": str(item)} for key, item in place.items()],
            )
        )
        return name


class _Encoder:
    """Between layers the state is [tokens, width], less the centre of the map that reads it."""

    def __init__(self, graph: _Graph, config: dict[str, Any], levels: int) -> None:
        self._add, self._levels = graph.add, levels
        self._width, self._heads = config["hidden_size"], config["num_attention_heads"]
        self._depth, self._epsilon = config["num_hidden_layers"], config["layer_norm_eps"]
        self._inputs_by_length = self._add("Shape", "embedded", end=2)
        self._batched = self._add("Concat", self._inputs_by_length, [-1], axis=0)

    def write(self, sample: SamplePass, spec: EncoderSpec) -> None:
        add, at_mask, means = self._add, {}, {}

        def read(done: int, state: str, centre: Tensor, only_masks: bool = False) -> None:
            at_mask[done] = add("Add", state if only_masks else self._masks(state), centre)
            if done in spec.mean_layers:
                mean = add("MatMul", "shares", add("Reshape", state, self._batched))
                means[done] = add("Add", add("Flatten", mean), centre)

        for done, (layer, above) in enumerate(pairwise(chain(sample.layers(), [None]))):
            assert layer is not None
            if done == 0:
                weight, bias = sample.embedding_norm
                rows = add("Flatten", "embedded", axis=2)
                state = self._normalise(rows, (weight, bias - layer.attention.centre))
                read(0, state, layer.attention.centre)
            centre = above.attention.centre if above else torch.zeros(self._width)
            only_masks = above is None and self._depth not in spec.mean_layers
            state = self._layer(state, layer, centre, only_masks)
            if done + 1 in (*spec.mask_layers, *spec.mean_layers, self._depth):
                read(done + 1, state, centre, only_masks)

        dense = add("Gemm", at_mask[self._depth], *sample.transform, transB=1)
        parts = [
            self._normalise(add("Gelu", dense, domain=_FUSED), sample.transform_norm),
            *(at_mask[layer] for layer in spec.mask_layers),
            *(means[layer] for layer in spec.mean_layers),
        ]
        add("Concat", *parts, axis=1)

    def _layer(self, state: str, layer: Layer, next_centre: Tensor, only_masks: bool) -> str:
        add = self._add
        projected = self._product(self._evened(state, layer.attention), layer.attention)
        parts = add("Split", add("Reshape", projected, self._batched), outputs=3, axis=2)
        attended = add(
            "MultiHeadAttention",
            *parts,
            layer.attention.bias,
            "lengths",
            num_heads=self._heads,
            domain=_FUSED,
        )
        attended = add("Flatten", attended, axis=2)
        if only_masks:
            state, attended = self._masks(state), self._masks(attended)
        state = self._residual(
            self._product(attended, layer.mix),
            state,
            layer.mix.bias + layer.attention.centre,
            layer.attention_norm,
            layer.widen.centre,
        )
        wide = self._product(self._evened(state, layer.widen), layer.widen)
        wide = add(
            "Sub", add("BiasGelu", wide, layer.widen.bias, domain=_FUSED), layer.narrow.centre
        )
        return self._residual(
            self._product(self._evened(wide, layer.narrow), layer.narrow),
            state,
            layer.narrow.bias + layer.widen.centre,
            layer.output_norm,
            next_centre,
        )

    def _evened(self, centred: str, linear: Smoothed) -> str:
        blocks = self._add("Reshape", self._add("Mul", centred, linear.gain), [-1, linear.block])
        rotated = self._add("MatMul", blocks, hadamard(linear.block))
        return self._add("Reshape", rotated, [-1, len(linear.gain)])

    def _product(self, rows: str, linear: Smoothed) -> str:
        """Without the bias, which the next operator adds."""
        add, step, zero = self._add, np.float32(1 / 127), np.uint8(128)
        steps = linear.weight.abs().amax(1).clamp(min=1e-12) / self._levels
        weight = (linear.weight / steps[:, None]).round().to(torch.int8).T
        peak = add("ReduceMax", add("Abs", rows), axes=[1])
        quantised = add("QuantizeLinear", add("Div", rows, peak), step, zero)
        product = add("MatMulIntegerToFloat", quantised, weight, step, steps, zero, domain=_FUSED)
        return add("Mul", product, peak)

    def _residual(
        self, change: str, state: str, bias: Tensor, norm: Weights, centre: Tensor
    ) -> str:
        total = self._add("Add", self._add("Add", change, bias), state)
        return self._normalise(total, (norm[0], norm[1] - centre))

    def _normalise(self, rows: str, norm: Weights) -> str:
        return self._add("LayerNormalization", rows, *norm, epsilon=self._epsilon)

    def _masks(self, rows: str) -> str:
        return self._add("Gather", rows, "slots")
