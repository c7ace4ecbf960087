"""Run XLM-R's int8 graph, which is written once for each machine and kept beside its base."""

import os
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from connective.errors import TsunagiError
from connective.inference.encoders.base import Encoder, identity_of
from connective.inference.encoders.int8.checkpoint import WORDS, Checkpoint
from connective.inference.encoders.int8.kept_graphs import KeptGraph
from connective.inference.encoders.spec import EncoderSpec
from connective.inference.encoders.templates import Layout, ModelInput
from connective.inference.probes import probe_pairs
from connective.pairs.pair import digest

MAX_ERROR = 0.12
_GRAPH_FORMAT = 1  # raise it when graph.py or smoothing.py changes what is written
_EVERY_NTH_PROBE = 6


class Int8Encoder(Encoder):
    def __init__(self, spec: EncoderSpec, checkpoint: Checkpoint, adapter: dict[str, Tensor]):
        """The graph is opened at first use, which a Retrain on kept vectors never makes."""
        self.precision, self.arithmetic = "auto", "int8 on cpu"
        revision = None if Path(spec.base).is_dir() else checkpoint.folder.name
        self.spec = replace(spec, revision=spec.revision or revision)
        self.layout = Layout(checkpoint.tokenizer(), spec.template, len(checkpoint.positions))
        self.identity = identity_of(self.spec, adapter)
        self._checkpoint, self._adapter, self._cores = checkpoint, adapter, torch.get_num_threads()
        self._session: Any = None
        self._lock = threading.Lock()

        name = f"{digest(f'{self.identity} {_GRAPH_FORMAT} {_weight_levels()}'):016x}"
        self._graph = KeptGraph.named(name)
        with self._graph.lock:
            self._graph.provide(self._write)
            self._graph.delete_old_others()

    def _write(self) -> None:
        """Write the graph, and refuse it unless it stays close to fp32 on this CPU."""
        from connective.inference.encoders.int8.graph import write_graph
        from connective.inference.encoders.int8.smoothing import SamplePass

        probes = [self.layout.lay_out(p.first, p.second) for p in probe_pairs()[::_EVERY_NTH_PROBE]]
        sample, file = SamplePass(self._checkpoint, self._adapter, probes), self._graph.file
        try:
            write_graph(file, sample, self.spec, self._checkpoint.config, _weight_levels())
        except OSError as error:
            raise TsunagiError(
                f"Can't write the int8 graph in {file.parent}: {error.strerror or error}.",
                f"int8 のグラフを {file.parent} に書き込めません: {error.strerror or error}",
            ) from error
        exact, session = sample.at_mask(), self._new_session()
        ours = torch.cat([self._run(session, [probe]) for probe in probes])[:, : exact.shape[1]]
        error_share = float((ours - exact).norm() / (exact - exact.mean(0)).norm())
        if not error_share <= MAX_ERROR:
            del session  # Windows deletes no file that is open
            raise ArithmeticError(f"its vectors are off by {error_share:.2f} of their spread")
        self._session = session

    def _encode(self, batch: Sequence[ModelInput]) -> Tensor:
        with self._lock:
            if self._session is None:
                with self._graph.lock:
                    self._graph.provide(self._write)  # another process may have deleted it since
                    self._session = self._session or self._new_session()
        return self._run(self._session, batch)

    def _run(self, session: Any, batch: Sequence[ModelInput]) -> Tensor:
        embedded = pad_sequence([self._checkpoint.embed(item.ids) for item in batch], True)
        lengths, length = np.array([len(item.ids) for item in batch], np.int32), embedded.shape[1]
        shares = (np.arange(length) < lengths[:, None]) / lengths[:, None]
        inputs = {
            "embedded": embedded.numpy(),
            "lengths": lengths,
            "slots": np.array([row * length + item.slot for row, item in enumerate(batch)]),
            "shares": shares[:, None].astype(np.float32),
        }
        return torch.from_numpy(session.run(None, inputs)[0])

    def _new_session(self) -> Any:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read at the import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._cores
        # The graph is fused already, and SkipLayerNormalization measures slower.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False  # it would keep a plan for every batch's shape
        options.add_session_config_entry("session.force_spinning_stop", "1")
        return onnxruntime.InferenceSession(
            self._graph.file, options, providers=["CPUExecutionProvider"]
        )

    def decoder_rows(self, tokens: list[int]) -> tuple[Tensor, Tensor]:
        return self._checkpoint.rows(WORDS, tokens), self._checkpoint.rows("lm_head.bias", tokens)


def _weight_levels() -> int:
    """An x86 without VNNI sums two products in 16 bits, which weights of 8 bits would overflow."""
    cpu = torch.cpu.get_capabilities()
    overflows = cpu["architecture"] == "x86_64" and not (cpu["avx512_vnni"] or cpu["avx_vnni"])
    return 63 if overflows else 127
