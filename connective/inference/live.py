"""The model that a running server answers with. It follows activations by any process.

The *live* model is the one that should answer: the registry's, or the server's --model, which is
called the *override*. While the live model is *pending*, another is *answering*: the one before it
or, during the first download, `compact`.

Nothing here imports torch before `start`, so the page can be up first.
"""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import ref

from connective.errors import Message, NoModelError, TsunagiError
from connective.inference.encoders.download import download, needs_download
from connective.inference.versions.registry import COMPACT, DEFAULT, Registry
from connective.inventories.inventory_file import InventoryFile
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor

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


@dataclass
class _Attempt:
    """One try at getting the live model. A failed one isn't repeated until `reason` changes."""

    reason: object
    status: PendingModel
    predictor: "Predictor | None" = None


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
        override: str | None = None,
        inventory_file: InventoryFile | None = None,
        pool: EncoderPool | None = None,
    ) -> None:
        """`override` is live in place of the registry's version, until the next activation."""
        self._settings, self._inventory_file = settings, inventory_file
        self._registry, self._pool = Registry(settings), pool or EncoderPool()
        self._override = override and self._registry.full_name(override)
        if self._override:
            self._registry.folder_of(self._override)  # a version that doesn't exist is refused now
        self._activation_at_start = self._registry.last_activation()
        self._lock = threading.Lock()
        self._predictor: Predictor | None = None
        self._attempt: _Attempt | None = self._new_attempt()
        self._has_settled = threading.Event()  # there is a predictor, or there won't be one
        self._probes_kept_by = ""

    @property
    def override(self) -> str | None:
        """A restore is no activation, so it ends the override only if it removes that version."""
        is_in_force = self._registry.last_activation() == self._activation_at_start
        name = self._override
        return name if name and is_in_force and self._registry.exists(name) else None

    @property
    def live(self) -> str:
        return self.override or self._registry.live()

    @property
    def set_aside(self) -> str | None:
        """The version that the user had made live, while the override takes its place."""
        own, override = self._registry.live(), self.override
        return own if override and own not in (override, DEFAULT) else None

    @property
    def answering(self) -> str | None:
        return self._predictor.name if self._predictor else None

    @property
    def stands_in(self) -> bool:
        """Whether `compact` answers only because the live model is pending."""
        return self.answering == COMPACT != self.live

    @property
    def pending(self) -> PendingModel | None:
        """At the start, or later when a version on another encoder has gone live."""
        if self._predictor:
            self.predictor()  # which notices an activation
        return attempt.status if (attempt := self._attempt) else None

    def predictor(self) -> "Predictor":
        """While a newly live version's encoder loads, or if it can't, the one before answers."""
        self._has_settled.wait()
        with self._lock:
            if (current := self._predictor) is None:
                raise NoModelError("No model could be loaded.", "モデルを読み込めませんでした。")
            if self.live == current.name and not self._has_changed(current):
                self._attempt = None
                return current
            attempt = self._new_attempt()
            if self._attempt and self._attempt.reason == attempt.reason:
                attempt = self._attempt
            else:
                attempt.predictor = self._on_the_same_encoder(current, attempt.status.name)
                if attempt.predictor is None:
                    _in_background(lambda: self._bring(attempt))
            self._predictor = attempt.predictor or current
            self._attempt = None if attempt.predictor else attempt
            return self._predictor

    def load(self, name: str) -> "Predictor":
        """A version, ready to answer, sharing the live one's encoder where it can.

        Names come from the page, so a folder or a hub name is taken only if it has been live.
        """
        if name == (current := self.predictor()).name:
            return current
        if name not in (self._override, *self._registry.history()):
            self._registry.check_known(name)
        return self._load(name)

    def keep_vector(self, pair: Pair) -> None:
        """For Retrain, which then needn't encode a pair that was shown, or the gate's probes."""
        if predictor := self._predictor:
            predictor.for_pair(pair).vectors.keep_if_recent(pair)
            if self._probes_kept_by != predictor.encoder.identity:
                self._probes_kept_by = predictor.encoder.identity
                threading.Thread(target=lambda: predictor.probe_vectors).start()

    def activate(self, name: str) -> None:
        """Load first: a version that can't be loaded never goes live, and the page never waits."""
        self._registry.check_known(name)
        predictor = self.load(name)
        with self._lock:
            if self.override or name != self.live:  # a second press would overtake a running job
                self._registry.activate(name, in_place_of=self.live)
            self._predictor = predictor

    def roll_back(self, to: str) -> None:
        """Loads first, as `activate` does."""
        predictor = self.load(to)
        with self._lock:
            if to != self.live:
                self._registry.roll_back(to)
            self._predictor = predictor

    def start(self) -> None:
        """Download and load the live model, while other threads wait or get `compact`'s answers.

        Nothing stands in for an override, whose failure is raised.
        """
        attempt = self._attempt
        assert attempt, "it starts once"
        if own := self.set_aside:
            _log.warning(
                f"--model sets your live version, {own}, aside: {self.live} answers in its place, "
                "until a version is activated or the server is started without --model."
            )
        try:
            self._bring(attempt, may_stand_in=not self._override)
            with self._lock:
                self._predictor = self._predictor or attempt.predictor
            self._has_settled.set()
            self.predictor()  # which takes over from the stand-in
        except TsunagiError as error:
            if self._override:
                raise
            _log.warning("%s", error)
            self._stand_in()
        finally:
            self._has_settled.set()

    def _new_attempt(self) -> _Attempt:
        name, registry = self.live, self._registry
        reason = name, registry.stamp_of(name), registry.last_activation()
        return _Attempt(reason, PendingModel(name))

    def _bring(self, attempt: _Attempt, may_stand_in: bool = False) -> None:
        name = attempt.status.name

        def on_bytes(downloaded: int, size: int) -> None:
            attempt.status = PendingModel(name, downloaded, size)

        try:
            if needs_download(base := self._registry.base_of(name)):
                if may_stand_in:
                    _in_background(self._stand_in)
                on_bytes(0, 0)
                download(base, on_bytes)
                attempt.status = PendingModel(name)
            attempt.predictor = self._load(name)
        except Exception as error:  # whatever it was, the page must not say "Loading" for ever
            cause = error if isinstance(error, TsunagiError) else TsunagiError(str(error))
            attempt.status = PendingModel(name, failure=cause.message)
            raise

    def _stand_in(self) -> None:
        with self._lock:
            self._predictor = self._predictor or self._load(COMPACT)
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


def _in_background(load: Callable[[], None]) -> None:
    """On a daemon thread, so that Ctrl-C doesn't wait for a download."""

    def run() -> None:
        try:
            load()
        except TsunagiError as error:
            _log.warning("%s", error)

    threading.Thread(target=run, daemon=True).start()
