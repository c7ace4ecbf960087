"""Any masked language model, run by transformers as far as the vector at the mask."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from connective.inference.encoders.base import (
    Encoder,
    Precision,
    adapted,
    fastest_dtype,
    identity_of,
)
from connective.inference.encoders.devices import GPU_LOCK, report_fallback
from connective.inference.encoders.pretrained import cached_revision, load_pretrained
from connective.inference.encoders.spec import EncoderSpec
from connective.inference.encoders.templates import Layout, ModelInput


class TransformersEncoder(Encoder):
    """It can be trained, and in fp32 it is the reference for the int8 one."""

    def __init__(
        self,
        spec: EncoderSpec,
        precision: Precision = "auto",
        adapter: dict[str, Tensor] | None = None,
        device: str = "cpu",
    ) -> None:
        self.precision, self._lock = precision, threading.RLock() if device == "cpu" else GPU_LOCK
        self.dtype = fastest_dtype() if (precision, device) == ("auto", "cpu") else torch.float32
        self.arithmetic = f"{'fp32' if self.dtype == torch.float32 else 'bf16'} on {device}"
        tokenizer, self.model = load_pretrained(spec.base, spec.revision, self.dtype)
        self.model.requires_grad_(False)
        self.spec = replace(spec, revision=spec.revision or cached_revision(spec.base))
        self.identity = identity_of(self.spec, adapter or {})
        # RoBERTa keeps two positions for itself.
        positions = getattr(self.model.config, "max_position_embeddings", 512) - 2
        self.layout = Layout(tokenizer, spec.template, min(positions, tokenizer.model_max_length))
        self._padding = tokenizer.pad_token_id or 0

        # The model now stops before the product with its whole vocabulary: see lexicon.py.
        self.decoder: torch.nn.Linear = self.model.get_output_embeddings()
        name = next(name for name, module in self.model.named_modules() if module is self.decoder)
        self.model.set_submodule(name, torch.nn.Identity())
        for name in {key.rpartition(".")[0] for key in adapter or {}}:
            weight = self.model.base_model.get_submodule(name).weight
            weight.data = adapted(weight.data, name, adapter or {})
        with self._lock:
            self._move(device)

    def _move(self, device: str) -> None:
        for part in self.model, self.decoder:
            part.to(device)

    def _encode(self, batch: Sequence[ModelInput]) -> Tensor:
        with self._lock, torch.no_grad():  # the hook in `forward` is on a shared model
            try:
                return self.forward(batch)
            except RuntimeError as error:  # another program may have filled the GPU since
                if self.model.device.type == "cpu":
                    raise
                report_fallback(self.model.device, error)
                self._move("cpu")
                return self.forward(batch)

    def forward(self, batch: Sequence[ModelInput]) -> Tensor:
        """With gradients, for training."""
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
        return torch.cat([part.float() for part in parts], dim=1).cpu()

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
        return {name: tensor.to(self.model.device) for name, tensor in tensors.items()}

    def decoder_rows(self, tokens: list[int]) -> tuple[Tensor, Tensor]:
        weight, bias = self.decoder.weight, self.decoder.bias
        with self._lock:
            biases = torch.zeros(len(tokens)) if bias is None else bias[tokens]
            return weight[tokens].detach().float().cpu(), biases.detach().float().cpu()
