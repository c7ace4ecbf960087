"""The same model on other engines, as their own docs would have it run. See speed.py.

Each gives the vector that the head reads, so all engines share the tokenizer and the head.
"""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from connective.inference.encoders.base import Encoder
from connective.inference.encoders.int8.checkpoint import WORDS, find_checkpoint
from connective.inference.encoders.templates import ModelInput
from connective.inference.encoders.transformers_encoder import TransformersEncoder
from connective.inference.versions.version import Version

# All three libraries would report their use.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["NNCF_CI"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

Run = Callable[[dict[str, Any]], Any]
_INPUTS = {
    "words": {0: "pairs", 1: "length"},
    "mask": {0: "pairs", 1: "length"},
    "slots": {0: "pairs"},
}


class _Exported(torch.nn.Module):
    """Without the embedding table, which no engine is made to carry."""

    def __init__(self, encoder: TransformersEncoder) -> None:
        super().__init__()
        self.model, self.spec = encoder.model, encoder.spec

    def forward(self, words: Tensor, mask: Tensor, slots: Tensor) -> Tensor:
        body = self.model.roberta
        state = body.embeddings(inputs_embeds=words)
        states, blocked = [state], (1 - mask[:, None, None]) * -1e4
        for layer in body.encoder.layer:
            states.append(state := layer(state, blocked))
        at_slot = slots[:, None, None].expand(-1, 1, state.shape[2])
        share = (mask / mask.sum(1, keepdim=True))[:, None]
        parts = [
            self.model.lm_head(state.gather(1, at_slot)),
            *(states[layer].gather(1, at_slot) for layer in self.spec.mask_layers),
            *(share @ states[layer] for layer in self.spec.mean_layers),
        ]
        return torch.cat(parts, dim=2)[:, 0]


def export(version: Version, folder: Path) -> None:
    import nncf
    import onnx
    import openvino
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
    from onnxruntime.transformers.optimizer import optimize_model

    module = _Exported(TransformersEncoder(version.spec, "fp32", version.adapter)).eval()
    config, plain = module.model.config, str(folder / "plain.onnx")
    example = torch.randn(2, 9, config.hidden_size), torch.ones(2, 9), torch.tensor([3, 4])
    torch.onnx.export(
        module, example, plain, input_names=list(_INPUTS), dynamic_axes=_INPUTS, dynamo=False
    )
    fused = optimize_model(
        plain, "bert", config.num_attention_heads, config.hidden_size, opt_level=0
    )
    onnx.save(fused.model, folder / "fp32.onnx")
    quantiser = MatMulNBitsQuantizer(fused.model, bits=8, is_symmetric=True, accuracy_level=4)
    quantiser.process()
    onnx.save(quantiser.model.model, folder / "int8.onnx")
    converted = openvino.Core().read_model(plain)
    openvino.save_model(converted, folder / "fp32.xml", compress_to_fp16=False)
    openvino.save_model(nncf.compress_weights(converted), folder / "int8.xml", False)


def _onnx_runtime(file: Path) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or the head waits
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    return lambda inputs: session.run(None, inputs)[0]


def _openvino(file: Path) -> Run:
    import openvino

    options = {"INFERENCE_PRECISION_HINT": "f32"} if file.stem == "fp32" else {}
    request = openvino.Core().compile_model(file, "CPU", options).create_infer_request()
    return lambda inputs: request.infer(inputs)[0]


ENGINES: dict[str, tuple[Callable[[Path], Run], str]] = {
    "ONNX Runtime, fp32": (_onnx_runtime, "fp32.onnx"),
    "ONNX Runtime, 8-bit MatMulNBits": (_onnx_runtime, "int8.onnx"),
    "OpenVINO, fp32": (_openvino, "fp32.xml"),
    "OpenVINO, NNCF's int8 weights": (_openvino, "int8.xml"),
}


class Peer(Encoder):
    def __init__(self, engine: str, folder: Path, ours: Encoder) -> None:
        self.spec, self.layout, self.precision = ours.spec, ours.layout, ours.precision
        self.arithmetic = self.identity = engine
        open_graph, file = ENGINES[engine]
        checkpoint = find_checkpoint(ours.spec)
        assert checkpoint is not None
        self._run, self._checkpoint, self._ours = open_graph(folder / file), checkpoint, ours

    def _encode(self, batch: Sequence[ModelInput]) -> Tensor:
        words = [self._checkpoint.rows(WORDS, item.ids) for item in batch]
        inputs = {
            "words": pad_sequence(words, True),
            "mask": pad_sequence([torch.ones(len(rows)) for rows in words], True),
            "slots": torch.tensor([item.slot for item in batch]),
        }
        return torch.tensor(self._run({name: tensor.numpy() for name, tensor in inputs.items()}))

    def decoder_rows(self, tokens: list[int]) -> tuple[Tensor, Tensor]:
        return self._ours.decoder_rows(tokens)
