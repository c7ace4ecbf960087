"""Run a masked language model as far as the vector at the mask, and no further."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import torch
from torch import Tensor

from connective.pretrained import cached_revision, load_pretrained
from connective.templates import Layout, ModelInput, Template

Precision = Literal["auto", "fp32"]
OnProgress = Callable[[int], None]  # called with the number of pairs just finished

BATCH_TOKENS = 1024


@dataclass(frozen=True)
class EncoderSpec:
    base: str
    revision: str | None = None
    template: Template = "running"
    # Layers whose state at the mask, or whose mean over the input, the head reads as well.
    mask_layers: list[int] = field(default_factory=list)
    mean_layers: list[int] = field(default_factory=list)
    bundled: bool = False  # `base` is a folder that a version keeps a copy of


def fastest_dtype() -> torch.dtype:
    """bf16 where the CPU computes in it. Elsewhere it is emulated, and slower than fp32."""
    capabilities = torch.cpu.get_capabilities()
    native = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return torch.bfloat16 if native else torch.float32


class Encoder:
    def __init__(
        self,
        spec: EncoderSpec,
        precision: Precision = "auto",
        adapter: dict[str, Tensor] | None = None,
    ) -> None:
        self.precision = precision
        self.dtype = torch.float32 if precision == "fp32" else fastest_dtype()
        tokenizer, self.model = load_pretrained(spec.base, spec.revision, self.dtype)
        self.model.requires_grad_(False)
        self.spec = replace(spec, revision=spec.revision or cached_revision(spec.base))
        # RoBERTa keeps two positions for itself.
        positions = getattr(self.model.config, "max_position_embeddings", 512) - 2
        self.layout = Layout(tokenizer, spec.template, min(positions, tokenizer.model_max_length))
        self._padding = tokenizer.pad_token_id or 0
        self._lock = threading.Lock()

        # The model now stops before the product with its whole vocabulary: see lexicon.py.
        self.decoder: torch.nn.Linear = self.model.get_output_embeddings()
        name = next(name for name, module in self.model.named_modules() if module is self.decoder)
        self.model.set_submodule(name, torch.nn.Identity())
        self._merge(adapter or {})

    def _merge(self, adapter: dict[str, Tensor]) -> None:
        """Fold each low-rank pair into its layer's weight, so that it costs nothing to run."""
        for name in (key.removesuffix(".down") for key in adapter if key.endswith(".down")):
            weight = self.model.base_model.get_submodule(name).weight
            change = adapter[f"{name}.up"].float() @ adapter[f"{name}.down"].float()
            weight.data = (weight.float() + change).to(weight.dtype)

    def vectors(
        self, inputs: Sequence[ModelInput], on_progress: OnProgress | None = None
    ) -> Tensor:
        """[inputs, features], in the order given."""
        rows: dict[int, Tensor] = {}
        for batch in batches_by_length(inputs, BATCH_TOKENS):
            with self._lock, torch.no_grad():
                rows.update(zip(batch, self.forward([inputs[i] for i in batch]), strict=True))
            if on_progress:
                on_progress(len(batch))
        return torch.stack([rows[i] for i in range(len(inputs))])

    def forward(self, batch: Sequence[ModelInput]) -> Tensor:
        """[batch, features]: what the decoder would read at the mask, then the spec's layers."""
        tensors = self.collate(batch)
        at_slot = torch.arange(len(batch)), torch.tensor([item.slot for item in batch])

        def keep_only_the_slot(_module: Any, _arguments: Any, output: Any) -> Any:
            output["last_hidden_state"] = output["last_hidden_state"][at_slot][:, None]
            return output

        reads_layers = bool(self.spec.mask_layers or self.spec.mean_layers)
        with self.model.base_model.register_forward_hook(keep_only_the_slot):
            output = self.model(**tensors, output_hidden_states=reads_layers)
        share = tensors["attention_mask"] / tensors["attention_mask"].sum(1, keepdim=True)
        parts = [
            output.logits[:, 0],
            *(output.hidden_states[layer][at_slot] for layer in self.spec.mask_layers),
            *((output.hidden_states[n] * share[..., None]).sum(1) for n in self.spec.mean_layers),
        ]
        return torch.cat([part.float() for part in parts], dim=1)

    def collate(self, batch: Sequence[ModelInput]) -> dict[str, Tensor]:
        lengths = torch.tensor([len(item.ids) for item in batch])
        positions = torch.arange(int(lengths.max()))
        padded = [
            [*item.ids, *[self._padding] * (len(positions) - len(item.ids))] for item in batch
        ]
        tensors = {
            "input_ids": torch.tensor(padded),
            "attention_mask": (positions < lengths[:, None]).long(),
        }
        if getattr(self.model.config, "type_vocab_size", 0) > 1:
            starts = torch.tensor([item.second_segment for item in batch])
            tensors["token_type_ids"] = (positions >= starts[:, None]) * tensors["attention_mask"]
        return tensors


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
