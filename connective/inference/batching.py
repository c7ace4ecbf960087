"""Requests that come while the encoder is busy share its next pass."""

import threading
from concurrent.futures import Future

from torch import Tensor

from connective.inference.encoders.base import Encoder, batches_by_length
from connective.inference.encoders.templates import ModelInput
from connective.inference.encoders.turns import going_first

_TOKENS_A_PASS = 256  # on a CPU a larger batch is no quicker, and all in it wait for its end


class SharedBatches:
    """There is no timer and no thread: a caller who finds the encoder free runs it at once."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._turn, self._is_busy = encoder, threading.Condition(), False
        self._waiting: dict[ModelInput, Future[Tensor]] = {}  # the oldest first

    def vector(self, item: ModelInput) -> Tensor:
        """[1, features]"""
        with self._turn:
            answer = self._waiting.setdefault(item, Future())
        while batch := self._next_batch(answer):
            self._run(batch)
        return answer.result()

    def _next_batch(self, answer: Future[Tensor]) -> list[ModelInput]:
        """The oldest input and those of like length. Empty once `answer` is there."""
        with self._turn:
            self._turn.wait_for(lambda: answer.done() or not self._is_busy)
            if answer.done():
                return []
            self._is_busy, items = True, list(self._waiting)
            return next(
                [items[i] for i in b] for b in batches_by_length(items, _TOKENS_A_PASS) if 0 in b
            )

    def _run(self, batch: list[ModelInput]) -> None:
        vectors: Tensor | BaseException
        try:
            with going_first():  # whoever runs it, the batch may hold a prediction
                vectors = self._encoder.vectors(batch)
        except BaseException as error:  # each caller raises it, and none is left waiting
            vectors = error
        with self._turn:
            for row, answer in enumerate(map(self._waiting.pop, batch)):
                if isinstance(vectors, Tensor):
                    answer.set_result(vectors[row : row + 1].clone())
                else:
                    answer.set_exception(vectors)
            self._is_busy = False
            self._turn.notify_all()
