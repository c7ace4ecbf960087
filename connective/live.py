"""The model that a running server answers with. It follows activations by any process."""

import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor

from connective.predictor import Predictor
from connective.registry import Registry
from connective.settings import Settings


class LiveModel:
    def __init__(self, settings: Settings, pinned: str | None = None) -> None:
        """`pinned` is served in place of the live version, until the next activation."""
        self._settings = settings
        self._registry = Registry(settings)
        self._pinned = pinned and self._registry.full_name(pinned)
        self._pinned_at = self._registry.stamp()
        self._lock = threading.Lock()
        self._loader = ThreadPoolExecutor(1)
        self._coming: tuple[object, Future[Predictor]] | None = None  # by the activation's stamp
        self._predictor = Predictor.load(self._pinned, settings=settings)
        self._missing = None
        if not pinned and self._predictor.name != self.name:
            self._missing, self._pinned = self.name, self._predictor.name

    @property
    def missing(self) -> str | None:
        """The live version, while `compact` answers because its base couldn't be downloaded."""
        return self._missing if self._registry.stamp() == self._pinned_at else None

    @property
    def name(self) -> str:
        if self._pinned and self._registry.stamp() == self._pinned_at:
            return self._pinned
        return self._registry.live()

    @property
    def chosen(self) -> str:
        """What would answer if everything could be downloaded: what a new version replaces."""
        return self.missing or self.name

    def predictor(self) -> Predictor:
        """While a newly live version's encoder loads, or if it can't, the one before answers."""
        with self._lock:
            stamp, name = self._registry.stamp(), self.name
            if name == self._predictor.name:
                self._coming = None
            elif self._coming and self._coming[0] == stamp:
                if self._coming[1].done() and not self._coming[1].exception():
                    self._predictor = self._coming[1].result()
            elif self._predictor.can_lend_encoder_to(name):
                self._predictor = self.load(name)
            else:
                self._coming = stamp, self._loader.submit(self.load, name)
                self._coming[1].add_done_callback(_report_failure)
            return self._predictor

    def load(self, name: str) -> Predictor:
        """A version, ready to answer, sharing the live one's encoder where it can.

        Names come from the page, so a folder or a hub name is taken only if it is the pinned one.
        """
        if name == self._predictor.name:
            return self._predictor
        if name not in (self._pinned, *self._registry.history()):
            self._registry.check_known(name)
        predictor = Predictor.load(name, settings=self._settings, reuse=self._predictor)
        predictor.scorer()
        return predictor

    def activate(self, name: str) -> None:
        """Load first: a version that can't be loaded never goes live, and the page never waits."""
        self._registry.check_known(name)
        predictor = self.load(name)
        with self._lock:
            self._registry.activate(name, in_place_of=self.chosen)
            self._predictor = predictor

    def roll_back(self) -> None:
        """Loads first, as `activate` does."""
        *earlier, _ = self._registry.history()
        predictor = self.load(earlier[-1]) if earlier else self._predictor
        with self._lock:
            self._registry.roll_back()
            self._predictor = predictor


def _report_failure(loading: Future[Predictor]) -> None:
    if error := loading.exception():
        print(f"The earlier model goes on answering. {error}", file=sys.stderr)
