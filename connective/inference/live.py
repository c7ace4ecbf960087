"""The model that a running server answers with. It follows activations by any process.

Nothing here imports torch before `start`, so the page can be up first.
"""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from weakref import ref

from connective.errors import Message, NoModelError, TsunagiError
from connective.inference.encoders.download import download, needs_download
from connective.inference.versions.registry import COMPACT, Registry
from connective.inventory_file import InventoryFile
from connective.pairs import Pair
from connective.settings import Settings

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor

Result = TypeVar("Result")

_log = logging.getLogger(__name__)

# Held to load a model, or to import what needs torch. While one thread imports transformers,
# another's import of it fails, and two projects might each load the same gigabyte.
LOADING = threading.Lock()


class PendingModel(NamedTuple):
    """A model that isn't ready yet, or that couldn't be had."""

    name: str
    downloaded: int = 0  # bytes
    size: int | None = None  # None: it needs no download, or that is over
    failure: Message | None = None


class EncoderPool:
    """The live models of a server's projects, which lend each other their encoders."""

    def __init__(self) -> None:
        self._predictors: list[ref[Predictor]] = []

    def add(self, predictor: "Predictor") -> None:
        self._predictors = [*(each for each in self._predictors if each()), ref(predictor)]

    def lender_for(self, name: str, settings: Settings) -> "Predictor | None":
        alive = (predictor for each in self._predictors if (predictor := each()))
        return next((p for p in alive if p.can_lend_encoder_to(name, settings)), None)


class LiveModel:
    def __init__(
        self,
        settings: Settings,
        pinned: str | None = None,
        inventory_file: InventoryFile | None = None,
        pool: EncoderPool | None = None,
    ) -> None:
        """`pinned` is served in place of the live version, until the next activation."""
        self._settings, self._inventory_file = settings, inventory_file
        self._registry, self._pool = Registry(settings), pool or EncoderPool()
        self._pinned = pinned and self._registry.full_name(pinned)
        self._started_at = self._registry.stamp()
        self._lock = threading.Lock()
        self._coming: tuple[object, Future[Predictor]] | None = None  # by the activation's stamp
        self._predictor: Predictor | None = None
        self._has_settled = threading.Event()  # there is a predictor, or there won't be one
        self._probes_kept_by = ""
        self._wanted, self._stands_in = self.live, False
        if pinned:
            self._registry.folder_of(self._wanted)  # a version that doesn't exist is refused now
        self._pending: PendingModel | None = PendingModel(self._wanted)

    @property
    def pending(self) -> PendingModel | None:
        """At the start, or later when a version on another encoder has gone live."""
        is_wanted = self._is_as_started or self._registry.awaited_by(self.live)
        if (pending := self._pending) and (is_wanted or not pending.failure):
            return pending
        if self.predictor().name == self.name:
            return None
        error = self._coming[1].exception() if self._coming and self._coming[1].done() else None
        return PendingModel(
            self.name, failure=error.message if isinstance(error, TsunagiError) else None
        )

    @property
    def answering(self) -> str | None:
        return self._predictor.name if self._predictor else None

    @property
    def stands_in(self) -> bool:
        """Whether `compact` answers, because the live version isn't ready."""
        return self._stands_in and self._is_as_started

    @property
    def live(self) -> str:
        """What would answer if everything were downloaded: what a new version replaces."""
        return self._pinned if self._pinned and self._is_as_started else self._registry.live()

    chosen = live

    @property
    def name(self) -> str:
        return COMPACT if self.stands_in else self.live

    @property
    def _is_as_started(self) -> bool:
        return self._registry.stamp() == self._started_at

    def predictor(self) -> "Predictor":
        """While a newly live version's encoder loads, or if it can't, the one before answers."""
        self._has_settled.wait()
        with self._lock:
            if (current := self._predictor) is None:
                raise NoModelError("No model could be loaded.", "モデルを読み込めませんでした。")
            stamp, name = self._registry.stamp(), self.name
            if name == current.name and not self._has_changed(current):
                self._coming = None
            elif self._coming and self._coming[0] == stamp:
                if self._coming[1].done() and not self._coming[1].exception():
                    current = self._coming[1].result()
            elif quick := self._on_the_same_encoder(current, name):
                current = quick
            else:
                self._coming = stamp, _in_background(lambda: self._load(name))
                self._coming[1].add_done_callback(_report_failure)
            self._predictor = current
            return current

    def load(self, name: str) -> "Predictor":
        """A version, ready to answer, sharing the live one's encoder where it can.

        Names come from the page, so a folder or a hub name is taken only if it is the pinned one.
        """
        if name == (current := self.predictor()).name:
            return current
        if name not in (self._pinned, *self._registry.history()):
            self._registry.check_known(name)
        return self._load(name)

    def keep_vector(self, pair: Pair) -> None:
        """For Retrain, which then needn't encode a pair that was shown, or the gate's probes."""
        if predictor := self._predictor:
            predictor.vectors.keep_if_recent(pair)
            if self._probes_kept_by != predictor.encoder.identity:
                self._probes_kept_by = predictor.encoder.identity
                threading.Thread(target=lambda: predictor.probe_vectors).start()

    def activate(self, name: str) -> None:
        """Load first: a version that can't be loaded never goes live, and the page never waits."""
        self._registry.check_known(name)
        predictor = self.load(name)
        with self._lock:
            self._registry.activate(name, in_place_of=self.live)
            self._predictor = predictor

    def roll_back(self) -> None:
        """Loads first, as `activate` does."""
        *earlier, _ = self._registry.history()
        predictor = self.load(earlier[-1]) if earlier else self.predictor()
        with self._lock:
            self._registry.roll_back()
            self._predictor = predictor

    def start(self, on_arrival: Callable[[], object] = lambda: None) -> None:
        """Download and load the model, while other threads wait or get `compact`'s answers.

        Nothing stands in for a pinned model, whose failure is raised. `on_arrival` is called once
        the model that the live version needs, or that its labels await, is here.
        """
        try:
            if not self._pinned and needs_download(self._registry.base_of(self._wanted)):
                _in_background(self._stand_in)
            self._fetch(self._wanted)
            predictor = self._load(self._wanted)
            with self._lock:
                if self._is_as_started or self._predictor is None:
                    self._predictor = predictor
                self._stands_in = False
            self._has_settled.set()
            if not self._pinned:
                if awaited := self._registry.awaited_by(self._wanted):
                    self._fetch(awaited)
                on_arrival()
            self._pending = None
        except TsunagiError as error:
            if self._pinned:
                raise
            _log.warning("%s", error)
            self._stand_in()
            self._pending = self._pending and PendingModel(
                self._pending.name, failure=error.message
            )
        finally:
            self._has_settled.set()

    def _fetch(self, name: str) -> None:
        def on_bytes(downloaded: int, size: int) -> None:
            self._pending = PendingModel(name, downloaded, size)

        if needs_download(base := self._registry.base_of(name)):
            on_bytes(0, 0)
            download(base, on_bytes)
        self._pending = PendingModel(name)

    def _stand_in(self) -> None:
        with self._lock:
            if self._predictor is None:
                self._predictor, self._stands_in = self._load(COMPACT), True
        self._has_settled.set()

    def _load(self, name: str) -> "Predictor":
        def load(lender: "Predictor | None") -> "Predictor":
            from connective.inference.predictor import Predictor

            predictor = Predictor.load(
                name, settings=self._settings, inventory_file=self._inventory_file, reuse=lender
            )
            self._pool.add(predictor)
            return predictor

        if (own := self._predictor) and own.can_lend_encoder_to(name, self._settings):
            predictor = load(own)
        else:
            download(self._registry.base_of(name))  # which nobody else should wait for
            with LOADING:
                predictor = load(self._pool.lender_for(name, self._settings))
        predictor.predict("雨が降った。", "傘を差した。")  # the first answer is the slow one
        return predictor

    def _on_the_same_encoder(self, current: "Predictor", name: str) -> "Predictor | None":
        with suppress(TsunagiError):  # loading it in the background reports the damage, once
            return self._load(name) if current.can_lend_encoder_to(name, self._settings) else None
        return None

    def _has_changed(self, predictor: "Predictor") -> bool:
        """A purge rewrites a version's memory, and a restore may replace it whole."""
        return predictor.stamp != self._registry.stamp_of(predictor.name)


class WithoutRecall:
    """A live model for a demo's visitors: the one version, less the labels that it recalls."""

    def __init__(self, model: LiveModel) -> None:
        self._model, self._forgetful = model, lru_cache(1)(_forgetful)

    def predictor(self) -> "Predictor":
        return self._forgetful(self._model.predictor())

    def load(self, _name: str) -> "Predictor":
        return self.predictor()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)


def _forgetful(predictor: "Predictor") -> "Predictor":
    return predictor.with_version(predictor.name, replace(predictor.version, memory=None))


def _in_background(work: Callable[[], Result]) -> Future[Result]:
    """On a daemon thread, so that Ctrl-C doesn't wait for a download."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _report_failure(loading: "Future[Predictor]") -> None:
    if error := loading.exception():
        _log.warning("The earlier model goes on answering. %s", error)
