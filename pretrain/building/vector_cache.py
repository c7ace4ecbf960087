"""A frozen encoder's vectors, kept on disk: they are the slow part of building a head."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from connective.formats.files import replacing
from connective.inference.encoders.base import Encoder, OnProgress
from connective.inference.encoders.templates import ModelInput
from connective.pairs.pair import digest

_SHARD = 1024


def cache_folder(encoder: Encoder, work: Path) -> Path:
    return work / f"vectors-{encoder.identity}"


def cached_vectors(
    encoder: Encoder, inputs: Sequence[ModelInput], work: Path, on_progress: OnProgress
) -> Tensor:
    """Like `encoder.vectors`, but an interrupted run goes on where it stopped."""
    folder = cache_folder(encoder, work)
    folder.mkdir(parents=True, exist_ok=True)
    known: dict[tuple[int, ...], Tensor] = {}
    for shard in folder.glob("[!.]*.pt"):
        known.update(zip(*torch.load(shard), strict=True))
    missing = list({item.ids: item for item in inputs if item.ids not in known}.values())
    on_progress(len(inputs) - len(missing))
    for start in range(0, len(missing), _SHARD):
        batch = missing[start : start + _SHARD]
        keys = [item.ids for item in batch]
        vectors = encoder.vectors(batch, on_progress)
        with replacing(folder / f"{digest(str(keys)):016x}.pt") as draft:
            torch.save((keys, vectors), draft)
        known.update(zip(keys, vectors, strict=True))
    return torch.stack([known[item.ids] for item in inputs]).float()
