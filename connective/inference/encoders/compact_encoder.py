"""The shipped `compact` encoder in plain torch. Importing transformers would take seconds.

It gives the vectors that `TransformersEncoder` gives in fp32, and a test holds it to that.
"""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load
from sentencepiece import SentencePieceProcessor
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from connective.inference.encoders.base import Encoder, identity_of
from connective.inference.encoders.spec import EncoderSpec
from connective.inference.encoders.templates import Layout, ModelInput
from connective.japanese.words import surfaces

_WORDS = "model.embeddings.tok_embeddings.weight"
_SHIPPED = Path(__file__).parents[2] / "models/compact/encoder"


def is_compact(spec: EncoderSpec) -> bool:
    """The shipped encoder, or the copy that a version retrained from it keeps."""
    return replace(spec, base=str(_SHIPPED)).is_same_as(spec)


class CompactEncoder(Encoder):
    """ModernBERT with no biases, as `pretrain` makes it."""

    def __init__(self, spec: EncoderSpec) -> None:
        folder = Path(spec.base)
        self.spec, self.identity = spec, identity_of(spec, {})
        self.precision, self.arithmetic = "auto", "fp32 on cpu"
        self._config = json.loads((folder / "config.json").read_bytes())
        stored = load((folder / "model.safetensors").read_bytes())
        self._weights = {name: tensor.float() for name, tensor in stored.items()}
        tokenizer = _Tokenizer(folder / "spiece.model")
        self.layout = Layout(tokenizer, spec.template, self._config["max_position_embeddings"] - 2)

    def _encode(self, batch: Sequence[ModelInput]) -> Tensor:
        ids = pad_sequence([torch.tensor(item.ids) for item in batch], batch_first=True)
        lengths = torch.tensor([len(item.ids) for item in batch])
        is_token = torch.arange(ids.shape[1]) < lengths[:, None]
        states = [self._normalise(self._weights[_WORDS][ids], "model.embeddings.norm")]
        for number in range(self._config["num_hidden_layers"]):
            states.append(self._layer(number, states[-1], is_token))
        states[-1] = self._normalise(states[-1], "model.final_norm")

        at_slot = torch.arange(len(batch)), torch.tensor([item.slot for item in batch])
        shares = (is_token / lengths[:, None])[..., None]
        parts = [
            self._normalise(gelu(self._linear(states[-1][at_slot], "head.dense")), "head.norm"),
            *(states[layer][at_slot] for layer in self.spec.mask_layers),
            *((states[layer] * shares).sum(1) for layer in self.spec.mean_layers),
        ]
        return torch.cat(parts, dim=1)

    def _layer(self, number: int, state: Tensor, is_token: Tensor) -> Tensor:
        """`state` is [inputs, length, width], and `is_token` is False at the padding."""
        name = f"model.layers.{number}"
        # The first layer reads the embeddings, which are normalised already.
        read = self._normalise(state, f"{name}.attn_norm") if number else state
        projected = self._linear(read, f"{name}.attn.Wqkv")
        attended = self._attend(projected, is_token, self._config["layer_types"][number])
        state = state + self._linear(attended, f"{name}.attn.Wo")
        wide = self._linear(self._normalise(state, f"{name}.mlp_norm"), f"{name}.mlp.Wi")
        value, gate = wide.chunk(2, dim=-1)
        return state + self._linear(gelu(value) * gate, f"{name}.mlp.Wo")

    def _attend(self, projected: Tensor, is_token: Tensor, kind: str) -> Tensor:
        by_head = projected.unflatten(2, (3, self._config["num_attention_heads"], -1))
        query, key, value = by_head.permute(2, 0, 3, 1, 4)  # each [inputs, heads, length, size]
        positions, is_seen = torch.arange(is_token.shape[1]), is_token[:, None, None]
        if kind == "sliding_attention":
            distances = (positions - positions[:, None]).abs()
            is_seen = is_seen & (distances <= self._config["local_attention"] // 2)
        theta = self._config["rope_parameters"][kind]["rope_theta"]
        query, key = _rotated(query, theta), _rotated(key, theta)
        return scaled_dot_product_attention(query, key, value, is_seen).transpose(1, 2).flatten(2)

    def _linear(self, rows: Tensor, name: str) -> Tensor:
        return linear(rows, self._weights[f"{name}.weight"])

    def _normalise(self, rows: Tensor, name: str) -> Tensor:
        weight = self._weights[f"{name}.weight"]
        return layer_norm(rows, weight.shape, weight, eps=self._config["norm_eps"])

    def decoder_rows(self, tokens: list[int]) -> tuple[Tensor, Tensor]:
        return self._weights[_WORDS][tokens], self._weights["decoder.bias"][tokens]


def _rotated(rows: Tensor, theta: float) -> Tensor:
    """Rotary position embedding, of [..., length, size]."""
    length, size = rows.shape[-2:]
    angles = torch.arange(length)[:, None] / theta ** (torch.arange(0, size, 2) / size)
    cos, sin, (first, second) = angles.cos(), angles.sin(), rows.chunk(2, dim=-1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], dim=-1)


class _Tokenizer:
    """MeCab and then SentencePiece: as much of transformers' tokenizer as `Layout` uses."""

    all_special_tokens = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")

    def __init__(self, file: Path) -> None:
        self._pieces: Any = SentencePieceProcessor(model_proto=file.read_bytes())
        self.all_special_ids = self.convert_tokens_to_ids(list(self.all_special_tokens))
        _, self.unk_token_id, self._start, self._end, self.mask_token_id = self.all_special_ids

    def __call__(self, *texts: str, add_special_tokens: bool = True, **_: Any) -> dict[str, Any]:
        ids = [self._start] if add_special_tokens else []
        for text in texts:
            for word in surfaces(unicodedata.normalize("NFKC", text)):
                ids += self._pieces.encode(word.replace("``", '"').replace("''", '"'))
            ids += [self._end] if add_special_tokens else []
        return {"input_ids": ids}

    def convert_ids_to_tokens(self, ids: list[int]) -> list[str]:
        return [self._pieces.id_to_piece(i) for i in ids]

    def convert_tokens_to_ids(self, tokens: list[str]) -> list[int]:
        return [self._pieces.piece_to_id(token) for token in tokens]

    def get_vocab(self) -> dict[str, int]:
        return {self._pieces.id_to_piece(i): i for i in range(len(self._pieces))}
