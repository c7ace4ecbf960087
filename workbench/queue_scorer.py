"""Score the queue's pairs ahead of the annotators, and rank them by what a label would teach."""

import logging
import random
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from connective.errors import Message, TsunagiError
from connective.inference.live import LiveModel
from connective.pairs.pair import Pair
from db.annotation.policy import read_policy
from db.annotation.queue import Queue
from db.labels.store import LabelStore
from db.schema import ShortlistRow

_READY = 8  # pairs on offer for each person at work, in any order
TO_CHOOSE_FROM = 200
SCORED_FOR_EACH_LABEL = 5  # or the shortlist would soon hold only what was passed over
_LONGEST_SHORTLIST = 2000
_RARITY = 0.25  # Retrain takes its frequencies from the labels, which more would skew
_SCORED_TOGETHER = 4  # few, so that the page's own predictions never wait long
_FEW = 4  # people. With more at work, waiting for the model would mean waiting for each other.
_AT_WORK_SECONDS = 60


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
        self._being_scored: tuple[int, ...] = ()
        self._last_seen: dict[str, float] = {}

    def next_for(self, annotator: str) -> int | None:
        """Hand out a pair, and score more in the background.

        If none is ready, one of a few people waits for it, and one of a crowd gets it with no bars.
        """
        self._last_seen[annotator] = time.monotonic()
        pair_id = self._question_for(annotator, if_due=True) or self._queue.hand_out(annotator)
        while pair_id is None and (found := self._one_more(annotator)):
            if self._people_at_work() <= _FEW:
                self._list(found, self._store.counts())
                pair_id = self._queue.hand_out(annotator)
            elif self._queue.hand_back(annotator, *found):
                [pair_id] = found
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

    def _one_more(self, annotator: str) -> dict[int, Pair]:
        """A crowd leaves alone those that are being scored, unless no others are left."""
        avoided = self._being_scored if self._people_at_work() > _FEW else ()
        return self._unscored(annotator, 1, avoided) or self._unscored(annotator, 1)

    def _people_at_work(self) -> int:
        since = time.monotonic() - _AT_WORK_SECONDS
        return sum(seen > since for seen in list(self._last_seen.values()))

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
        wanted = _READY * self._people_at_work() - ready
        if read_policy(self._store.database).strategy == "informative":
            wanted = max(wanted, TO_CHOOSE_FROM - ready, SCORED_FOR_EACH_LABEL)
            wanted = min(wanted, _LONGEST_SHORTLIST - ready)
        # A daemon would be cut off in mid-write; this stops when the server does.
        while wanted > 0 and threading.main_thread().is_alive():
            if not (pairs := self._unscored(annotator, min(wanted, _SCORED_TOGETHER))):
                break
            self._being_scored = tuple(pairs)
            self._list(pairs, counts)
            wanted -= len(pairs)

    def _unscored(self, annotator: str, most: int, but: Sequence[int] = ()) -> dict[int, Pair]:
        strategy = read_policy(self._store.database).strategy
        return self._queue.unscored(annotator, most, strategy == "in_order", but)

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
