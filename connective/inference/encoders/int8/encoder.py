"""Run XLM-R's int8 graph, which is written once for each machine and kept beside its base."""

import os
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from connective.inference.encoders.base import Encoder, identity_of
from connective.inference.encoders.int8.checkpoint import WORDS, Checkpoint, FileTokenizer
from connective.inference.encoders.spec import EncoderSpec
from connective.inference.encoders.templates import Layout, ModelInput
from connective.inference.probes import probe_pairs
from connective.pairs import digest

MAX_ERROR = 0.12
_GRAPH_FORMAT = 1  # raise it when graph.py or smoothing.py changes what is written
_EVERY_NTH_PROBE = 6


class Int8Encoder(Encoder):
    def __init__(self, spec: EncoderSpec, checkpoint: Checkpoint, adapter: dict[str, Tensor]):
        """The graph is opened at first use, which a Retrain on kept vectors never makes."""
        self.precision, self.arithmetic = "auto", "int8 on cpu"
        revision = None if Path(spec.base).is_dir() else checkpoint.folder.name
        self.spec = replace(spec, revision=spec.revision or revision)
        self.layout = Layout(FileTokenizer(checkpoint), spec.template, len(checkpoint.positions))
        self.identity = identity_of(self.spec, adapter)
        self._checkpoint, self._cores = checkpoint, torch.get_num_threads()
        self._session: Any = None
        self._lock = threading.Lock()

        name = f"{digest(f'{self.identity} {_GRAPH_FORMAT} {_weight_levels()}'):016x}"
        folder = cached_assets_path("tsunagi", "int8", name)
        self._graph, checked = folder / "encoder.onnx", folder / "checked"
        with FileLock(folder / ".lock"):
            if not checked.exists() or checked.read_text() != _sizes_in(folder):
                self._prepare(adapter)
                checked.write_text(_sizes_in(folder))

    def _prepare(self, adapter: dict[str, Tensor]) -> None:
        """Write the graph, and refuse it unless it stays close to fp32 on this CPU."""
        from connective.inference.encoders.int8.graph import write_graph
        from connective.inference.encoders.int8.smoothing import SamplePass

        probes = [self.layout.lay_out(p.first, p.second) for p in probe_pairs()[::_EVERY_NTH_PROBE]]
        sample = SamplePass(self._checkpoint, adapter, probes)
        write_graph(self._graph, sample, self.spec, self._checkpoint.config, _weight_levels())
        exact = sample.at_mask()
        ours = self.vectors(probes)[:, : exact.shape[1]]
        error = float((ours - exact).norm() / (exact - exact.mean(0)).norm())
        if not error <= MAX_ERROR:
            raise ArithmeticError(f"its vectors are off by {error:.2f} of their spread")

    def _encode(self, batch: Sequence[ModelInput]) -> Tensor:
        embedded = pad_sequence([self._checkpoint.embed(item.ids) for item in batch], True)
        lengths, length = np.array([len(item.ids) for item in batch], np.int32), embedded.shape[1]
        shares = (np.arange(length) < lengths[:, None]) / lengths[:, None]
        inputs = {
            "embedded": embedded.numpy(),
            "lengths": lengths,
            "slots": np.array([row * length + item.slot for row, item in enumerate(batch)]),
            "shares": shares[:, None].astype(np.float32),
        }
        return torch.from_numpy(self._opened().run(None, inputs)[0])

    def _opened(self) -> Any:
        with self._lock:
            if self._session is None:
                os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read at the import
                import onnxruntime

                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = self._cores
                # The graph is fused already, and SkipLayerNormalization measures slower.
                options.graph_optimization_level = (
                    onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
                )
                options.enable_mem_pattern = False  # it would keep a plan for every batch's shape
                options.add_session_config_entry("session.force_spinning_stop", "1")
                self._session = onnxruntime.InferenceSession(
                    self._graph, options, providers=["CPUExecutionProvider"]
                )
            return self._session

    def decoder_rows(self, tokens: list[int]) -> tuple[Tensor, Tensor]:
        return self._checkpoint.rows(WORDS, tokens), self._checkpoint.rows("lm_head.bias", tokens)


def _sizes_in(folder: Path) -> str:
    """Tells a whole graph from one that a cache cleaner has been at."""
    return str([file.stat().st_size for file in sorted(folder.glob("[!.]*.*"))])


def _weight_levels() -> int:
    """An x86 without VNNI sums two products in 16 bits, which weights of 8 bits would overflow."""
    cpu = torch.cpu.get_capabilities()
    overflows = cpu["architecture"] == "x86_64" and not (cpu["avx512_vnni"] or cpu["avx_vnni"])
    return 63 if overflows else 127
