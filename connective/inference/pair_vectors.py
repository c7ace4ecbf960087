"""An encoder's vectors for pairs: recent ones in memory, and those of stored pairs on disk.

Encoding is the slow part of a Retrain, and the page has done it already for whatever it showed.
"""

import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from connective.inference.batching import SharedBatches
from connective.inference.encoders.base import Encoder, OnProgress
from connective.inference.encoders.templates import ModelInput
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings

_RECENT = 512
_KEPT_TOGETHER = 256  # the most that a cancelled job loses
_encoded: ContextVar[dict[tuple[Encoder, ModelInput], Tensor] | None] = ContextVar(
    "encoded", default=None
)


@contextmanager
def encoding_once() -> Iterator[None]:
    """Within it, versions that share an encoder share the vectors that this thread asks for."""
    token = _encoded.set({})
    try:
        yield
    finally:
        _encoded.reset(token)


class Reading(NamedTuple):
    vectors: Tensor  # [pairs, features]
    were_cut: list[bool]


class PairVectors:
    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        self._encoder, self._folder = encoder, settings.vectors / encoder.identity
        self.settings = settings
        self._shared, self._lock = SharedBatches(encoder), threading.Lock()
        self._recent: dict[ModelInput, Tensor] = {}  # the last to be used comes last

    def _of_inputs(self, inputs: Sequence[ModelInput], on_progress: OnProgress | None) -> Tensor:
        """Single inputs that are asked for at the same time are encoded together."""
        if len(inputs) != 1:
            return self._encoder.vectors(inputs, on_progress)
        if (vectors := self._recent.get(item := inputs[0])) is None:
            vectors = self._shared.vector(item)
        with self._lock:
            self._recent[item] = self._recent.pop(item, vectors)
            if len(self._recent) > _RECENT:
                del self._recent[next(iter(self._recent))]
        if on_progress:
            on_progress(1)
        return vectors

    def _of_new_inputs(
        self, inputs: Sequence[ModelInput], on_progress: OnProgress | None
    ) -> Tensor:
        if (known := _encoded.get()) is None or not inputs:
            return self._of_inputs(inputs, on_progress)
        if new := [item for item in inputs if (self._encoder, item) not in known]:
            vectors = self._of_inputs(new, on_progress)
            known.update(((self._encoder, item), v) for item, v in zip(new, vectors, strict=True))
        if on_progress:
            on_progress(len(inputs) - len(new))
        return torch.stack([known[self._encoder, item] for item in inputs])

    def lay_out(self, pair: Pair) -> ModelInput:
        return self._encoder.layout.lay_out(pair.first, pair.second)

    def read(self, pairs: Sequence[Pair], on_progress: OnProgress | None = None) -> Reading:
        """For pairs taken as they stand. Nothing is written."""
        inputs = [self.lay_out(pair) for pair in pairs]
        return Reading(self._of_new_inputs(inputs, on_progress), [item.was_cut for item in inputs])

    def of(self, pairs: Sequence[Pair], on_progress: OnProgress | None = None) -> Tensor:
        return self.read(pairs, on_progress).vectors

    def _to_keep(self, pairs: Sequence[Pair], on_progress: OnProgress | None) -> Tensor:
        return self.of(pairs, on_progress)

    def keep_if_recent(self, pair: Pair) -> None:
        """Only if it needn't be encoded, which would keep whoever is saving a label waiting."""
        if self.lay_out(pair) in self._recent:
            self.kept([pair])

    def kept(self, pairs: Sequence[Pair], on_progress: OnProgress | None = None) -> Tensor:
        """Read from disk or, failing that, encoded and written there in half precision."""
        files = [self._folder / pair.key for pair in pairs]
        rows = {index: row for index, file in enumerate(files) if (row := _read(file)) is not None}
        missing = [index for index in range(len(pairs)) if index not in rows]
        if on_progress:
            on_progress(len(rows))
        for start in range(0, len(missing), _KEPT_TOGETHER):
            chunk = missing[start : start + _KEPT_TOGETHER]
            vectors = self._to_keep([pairs[index] for index in chunk], on_progress).half()
            self._make_folder()
            for index, vector in zip(chunk, vectors, strict=True):
                rows[index] = vector
                _write(files[index], vector)
        return torch.stack([rows[index] for index in range(len(pairs))]).float()

    def _make_folder(self) -> None:
        """Never a project's own, or a late write would bring back one that has been removed."""
        with suppress(OSError):
            self.settings.vectors.mkdir(parents=self.settings.is_default_project, exist_ok=True)
            self._folder.mkdir(exist_ok=True)


def _read(file: Path) -> Tensor | None:
    """A file starts with its length, as a power cut may leave one short."""
    with suppress(OSError):
        content = bytearray(file.read_bytes())
        if len(content) > 4 and int.from_bytes(content[:4], "little") == len(content) - 4:
            return torch.frombuffer(content, dtype=torch.float16, offset=4)
    return None


def _write(file: Path, vector: Tensor) -> None:
    content, draft = vector.numpy().tobytes(), file.with_suffix(f".{uuid.uuid4().hex}")
    with suppress(OSError):  # it is only a cache, and a full disk must not fail a label
        draft.write_bytes(len(content).to_bytes(4, "little") + content)
        draft.replace(file)
