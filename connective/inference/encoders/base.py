"""What every encoder does: inputs in, one vector each out, in batches of like length."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor

from connective.inference.encoders.spec import EncoderSpec
from connective.inference.encoders.templates import Layout, ModelInput
from connective.inference.encoders.turns import TURNS

Precision = Literal["auto", "fp32"]
OnProgress = Callable[[int], None]  # called with the number of pairs just finished

_BATCH_TOKENS_A_CORE = 128  # more would leave the cache


class Encoder(ABC):
    spec: EncoderSpec
    layout: Layout
    precision: Precision
    arithmetic: str  # what it computes in, and where: "int8 on cpu"
    identity: str  # see `identity_of`

    @property
    def width(self) -> int:
        """Of the state that the decoder reads."""
        return self.decoder_rows([0])[0].shape[1]

    def vectors(
        self, inputs: Sequence[ModelInput], on_progress: OnProgress | None = None
    ) -> Tensor:
        """[inputs, features], in the order given."""
        rows: dict[int, Tensor] = {}
        for batch in batches_by_length(inputs, _BATCH_TOKENS_A_CORE * torch.get_num_threads()):
            with TURNS.take():
                vectors = self._encode([inputs[i] for i in batch])
            rows.update(zip(batch, vectors, strict=True))
            if on_progress:
                on_progress(len(batch))
        return torch.stack([rows[i] for i in range(len(inputs))])

    @abstractmethod
    def _encode(self, batch: Sequence[ModelInput]) -> Tensor:
        """[batch, features]: what the decoder would read at the mask, then the spec's layers.

        Any thread may call it.
        """

    @abstractmethod
    def decoder_rows(self, tokens: list[int]) -> tuple[Tensor, Tensor]:
        """The decoder's weights, [tokens, width], and biases."""


def identity_of(spec: EncoderSpec, adapter: dict[str, Tensor]) -> str:
    """A name for an encoder's vectors, which differs wherever they would by more than rounding."""
    source: object = spec.base
    if Path(spec.base).is_dir():
        files = [file for file in sorted(Path(spec.base).iterdir()) if file.is_file()]
        # Copying a bundled encoder into a new version keeps its files' times.
        source = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    whole = hashlib.sha256(f"{source} {replace(spec, base='')}".encode())
    for name in sorted(adapter):
        whole.update(name.encode() + adapter[name].float().numpy().tobytes())
    return whole.hexdigest()[:16]


def fastest_dtype() -> torch.dtype:
    """bf16 where the CPU computes in it. Elsewhere it is emulated, and slower than fp32."""
    capabilities = torch.cpu.get_capabilities()
    native = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return torch.bfloat16 if native else torch.float32


def adapted(weight: Tensor, name: str, adapter: dict[str, Tensor]) -> Tensor:
    """A layer's weight with its low-rank pair folded in, so that the pair costs nothing to run."""
    if f"{name}.down" not in adapter:
        return weight
    up, down = adapter[f"{name}.up"].float(), adapter[f"{name}.down"].float()
    return weight.float().addmm(up, down).to(weight.dtype)


def batches_by_length(inputs: Sequence[ModelInput], tokens: int) -> Iterator[list[int]]:
    """Indices in batches of like length, so that little is spent on padding."""
    batch: list[int] = []
    for index in sorted(range(len(inputs)), key=lambda i: len(inputs[i].ids)):
        if batch and (len(batch) + 1) * len(inputs[index].ids) > tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
