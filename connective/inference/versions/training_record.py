"""Which pairs a version's weights learned from, so that it is never measured on them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from connective.errors import TsunagiError
from connective.formats.files import replacing
from connective.inference.versions.manifest import Unrecorded
from connective.pairs.pair import digest

_FILE = "training.safetensors"


def short_hash(*parts: str) -> int:
    """32 bits. Against 100,000 training pairs, one other pair in 43,000 is taken for one."""
    return digest(" ".join(parts)) >> 32


@dataclass(frozen=True)
class TrainingRecord:
    pairs: frozenset[int] = frozenset()  # hashes of their keys, which say nothing of a label
    labels: frozenset[int] = frozenset()  # of a key and its word, for the project's own labels
    unrecorded: Unrecorded | None = None  # further training, whose pairs are not known

    def has(self, key: str) -> bool:
        return short_hash(key) in self.pairs

    def with_pairs(self, keys: Iterable[str]) -> "TrainingRecord":
        return replace(self, pairs=self.pairs.union(map(short_hash, keys)))

    def with_labels(self, words: Iterable[tuple[str, str]]) -> "TrainingRecord":
        """Each is a pair's key and the word that it was labelled with."""
        words = list(words)
        labels = self.labels.union(short_hash(key, word) for key, word in words)
        return replace(self.with_pairs(key for key, _ in words), labels=labels)

    def save(self, folder: Path) -> None:
        hashes = {"pairs": self.pairs, "labels": self.labels}
        arrays = {name: np.array(sorted(each), np.uint32) for name, each in hashes.items()}
        with replacing(folder / _FILE) as draft:
            draft.write_bytes(save(arrays))

    @classmethod
    def load(cls, folder: Path, unrecorded: Unrecorded | None = None) -> "TrainingRecord":
        try:
            arrays = load((folder / _FILE).read_bytes())
            pairs, labels = (frozenset(arrays[name].tolist()) for name in ("pairs", "labels"))
        except FileNotFoundError:
            return cls(unrecorded=unrecorded)
        except (SafetensorError, KeyError, TypeError) as error:
            raise TsunagiError(f"The model in {folder} is damaged: {error}.") from error
        return cls(pairs, labels, unrecorded)
