"""An XLM-R checkpoint on this machine, read a tensor or a row at a time."""

import json
import threading
import weakref
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import try_to_load_from_cache
from torch import Tensor

from connective.inference.encoders.int8.tokenizer import FileTokenizer, shared_tokenizer
from connective.inference.encoders.spec import EncoderSpec

WORDS = "roberta.embeddings.word_embeddings.weight"
_CONFIG, _WEIGHTS, _TOKENIZER = "config.json", "model.safetensors", "tokenizer.json"
_DTYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}
_ARCHITECTURE = {
    "architectures": ["XLMRobertaForMaskedLM"],
    "hidden_act": "gelu",
    "type_vocab_size": 1,
}


class Checkpoint:
    """Reads with plain file calls. Mapped, the embedding table's 770 MB would become resident."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config: dict[str, Any] = json.loads((folder / _CONFIG).read_bytes())
        self._file = (folder / _WEIGHTS).open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        header = int.from_bytes(self._file.read(8), "little")
        self._entries, self._start = json.loads(self._file.read(header)), 8 + header

    @cached_property
    def positions(self) -> Tensor:
        """[positions, width], with the one segment's embedding added."""
        positions = self.tensor("roberta.embeddings.position_embeddings.weight")
        segment = self.tensor("roberta.embeddings.token_type_embeddings.weight")
        return positions[self.config["pad_token_id"] + 1 :] + segment

    def tokenizer(self) -> FileTokenizer:
        return shared_tokenizer((self.folder / _TOKENIZER).read_bytes())

    def embed(self, ids: Sequence[int]) -> Tensor:
        return self.rows(WORDS, ids).add_(self.positions[: len(ids)])

    def tensor(self, name: str) -> Tensor:
        return self._read(name, self._entries[name]["shape"], [0])[0]

    def rows(self, name: str, indices: Sequence[int]) -> Tensor:
        return self._read(name, self._entries[name]["shape"][1:], indices)

    def _read(self, name: str, shape: list[int], indices: Sequence[int]) -> Tensor:
        entry = self._entries[name]
        blocks = torch.empty(len(indices), *shape, dtype=_DTYPES[entry["dtype"]])
        as_bytes = blocks.view(len(indices), -1).view(torch.uint8).numpy()
        with self._lock:
            for index, block in zip(indices, as_bytes, strict=True):
                self._file.seek(self._start + entry["data_offsets"][0] + index * len(block))
                if self._file.readinto(block) != len(block):
                    raise OSError(f"{self._file.name} is cut short")
        return blocks.float()


def find_checkpoint(spec: EncoderSpec) -> Checkpoint | None:
    """None for another architecture, or for a model that has yet to be downloaded."""
    folder = Path(spec.base)
    if not folder.is_dir():
        config = try_to_load_from_cache(spec.base, _CONFIG, revision=spec.revision)
        if not isinstance(config, str):
            return None
        folder = Path(config).parent
    if not all((folder / name).exists() for name in (_CONFIG, _WEIGHTS, _TOKENIZER)):
        return None
    checkpoint = Checkpoint(folder)
    is_tied = checkpoint.config.get("tie_word_embeddings", True)
    return checkpoint if is_tied and _ARCHITECTURE.items() <= checkpoint.config.items() else None
