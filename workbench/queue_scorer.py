"""Score the queue's pairs ahead of the annotators, and rank them by what a label would teach."""

import logging
import random
import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from connective.errors import Message, TsunagiError
from connective.inference.live import LiveModel
from connective.pairs import Pair
from db.annotation.policy import read_policy
from db.annotation.queue import Queue
from db.labels.store import LabelStore
from db.schema import ShortlistRow

_READY = 8  # pairs on offer, in any order
TO_CHOOSE_FROM = 200
SCORED_FOR_EACH_LABEL = 5  # or the shortlist would soon hold only what was passed over
_LONGEST_SHORTLIST = 2000
_RARITY = 0.25  # Retrain takes its frequencies from the labels, which more would skew
_SCORED_TOGETHER = 4  # few, so that the page's own predictions never wait long


def informativeness(probabilities: NDArray[Any], labelled: NDArray[Any]) -> NDArray[Any]:
    """[pairs]: how close the two best words are, times how rare the likely ones are as labels."""
    second, best = np.sort(probabilities)[:, -2:].T
    return (1 - (best - second)) * (probabilities @ (labelled + 1) ** -_RARITY)


class QueueScorer:
    def __init__(self, model: LiveModel, store: LabelStore) -> None:
        self._model, self._store, self._queue = model, store, Queue(store.database)
        self._worker, self._lock = ThreadPoolExecutor(1), threading.Lock()
        self._working_for: dict[str, Future[None]] = {}
        self._failures: dict[str, Message] = {}

    def next_for(self, annotator: str) -> int | None:
        """Hand out a pair, and score more in the background. It waits only if none is ready."""
        pair_id = self._question_for(annotator, if_due=True) or self._queue.hand_out(annotator)
        while pair_id is None and self._score(annotator, self._store.counts()):
            pair_id = self._queue.hand_out(annotator)
        pair_id = pair_id or self._question_for(annotator, if_due=False)
        with self._lock:
            if annotator not in self._working_for or self._working_for[annotator].done():
                self._working_for[annotator] = self._worker.submit(self._in_background, annotator)
        return pair_id

    def take_failure(self, annotator: str) -> Message | None:
        """Why the scoring for them last stopped short, if it did. It is told once."""
        return self._failures.pop(annotator, None)

    def hand_back(self, annotator: str, pair_id: int) -> bool:
        """With its bars, which may have been tidied away since."""
        is_theirs = self._queue.hand_back(annotator, pair_id)
        if is_theirs and (task := self._queue.assignment(pair_id, annotator)) and not task.bars:
            self._list({pair_id: task.pair}, self._store.counts())
        return is_theirs

    def _question_for(self, annotator: str, if_due: bool) -> int | None:
        pair_id = self._queue.next_question(annotator, if_due)
        return pair_id if pair_id and self.hand_back(annotator, pair_id) else None

    def _in_background(self, annotator: str) -> None:
        try:
            self._look_ahead(annotator)
        except Exception as error:  # nobody else would hear of it
            logging.getLogger(__name__).exception("Scoring the queue failed.")
            en, ja = error.message if isinstance(error, TsunagiError) else (repr(error),) * 2
            self._failures[annotator] = Message(
                f"The next pairs couldn't be scored ahead: {en}",
                f"次の文の組を準備できませんでした: {ja}",
            )

    def _look_ahead(self, annotator: str) -> None:
        self._queue.tidy(self._model.predictor().name)
        ready, counts = self._queue.on_offer(annotator), self._store.counts()
        wanted = _READY - ready
        if read_policy(self._store.database).strategy == "informative":
            wanted = max(TO_CHOOSE_FROM - ready, SCORED_FOR_EACH_LABEL)
            wanted = min(wanted, _LONGEST_SHORTLIST - ready)
        # A daemon would be cut off in mid-write; this stops when the server does.
        while wanted > 0 and threading.main_thread().is_alive():
            wanted -= self._score(annotator, counts, min(wanted, _SCORED_TOGETHER)) or wanted

    def _score(
        self, annotator: str, counts: Mapping[str, int], most: int = _SCORED_TOGETHER
    ) -> int:
        strategy = read_policy(self._store.database).strategy
        pairs = self._queue.unscored(annotator, most, in_order=strategy == "in_order")
        if pairs:
            self._list(pairs, counts)
        return len(pairs)

    def _list(self, pairs: dict[int, Pair], counts: Mapping[str, int]) -> None:
        predictor = self._model.predictor()
        texts = list(pairs.values())
        # A recalled label would show one person another's vote, or a check question's answer.
        predictions = list(predictor.answer(texts, predictor.vectors.kept(texts), recall=False))
        words = predictions[0].inventory.words
        rows = np.array([[p.probabilities[word] for word in words] for p in predictions])
        labelled = np.array([counts.get(word, 0) for word in words])
        priorities = {
            "informative": informativeness(rows, labelled).tolist(),
            "random": [random.random() for _ in pairs],
            "in_order": [-pair_id for pair_id in pairs],
        }[read_policy(self._store.database).strategy]
        listed = []
        for pair_id, prediction, priority in zip(pairs, predictions, priorities, strict=True):
            shown = prediction.shown_bars
            listed.append(
                ShortlistRow(pair_id=pair_id, model=predictor.name, priority=priority, bars=shown)
            )
        self._queue.shortlist(listed)
