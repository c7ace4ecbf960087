"""Ask the model about joints, but only about those that it has not judged before."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from connective.checker.fit import judgement, links
from connective.checker.fit.screen import worth_asking
from connective.checker.judging.verdicts import Verdict, VerdictCache, identity_of, key_of
from connective.inference.result import Prediction
from connective.inference.versions.registry import Registry
from connective.inventories.inventory import Inventory
from connective.inventories.inventory_file import InventoryFile
from connective.pairs.pair import Pair

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor

_BARS_KEPT = 24  # enough to rank the relations, and to leave words in the text's register


class Judge:
    def __init__(
        self,
        name: str,
        load: Callable[[], "Predictor"],
        registry: Registry,
        inventory: Inventory,
        verdicts: VerdictCache,
        precision: str = "auto",
    ) -> None:
        """`load` is called only if there is a joint to judge, since it imports torch."""
        self._load, self._inventory, self._cache = load, inventory, verdicts
        self._identify = lambda name: identity_of(name, registry, inventory, precision)
        self.name, self.identity = name, self._identify(name)
        self._predictor: Predictor | None = None

    def key_of(self, pair: Pair) -> str:
        return key_of(pair, self.identity)

    def recall(self, pair: Pair) -> Verdict | None:
        return self._cache.known.get(self.key_of(pair))

    def to_judge(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Those that need the model, each once. If there are any, it is loaded on return."""
        new = {self.key_of(pair): pair for pair in pairs if not self.recall(pair)}
        plain = {
            key: Verdict()
            for key, pair in new.items()
            if not (pair.connective or judgement.could_take_one(pair.second, self._inventory))
        }
        self._cache.add(plain)
        if len(plain) < len(new) and self._predictor is None:
            self._predictor = self._load()
            if self._predictor.name != self.name:  # a stand-in's verdicts must not pass for others
                self.name = self._predictor.name
                self.identity = self._identify(self.name)
                return self.to_judge(pairs)
        return [pair for key, pair in new.items() if key not in plain]

    def judge(self, pairs: Sequence[Pair]) -> None:
        """Some of what `to_judge` gave."""
        verdicts = chain(
            self._at_joints([pair for pair in pairs if not pair.is_one_sentence]),
            self._at_links([pair for pair in pairs if pair.is_one_sentence]),
        )
        self._cache.add({self.key_of(pair): verdict for pair, verdict in verdicts})

    def _at_links(self, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, Verdict]]:
        assert self._predictor
        if not (pairs and links.can_judge(self._predictor)):
            yield from ((pair, Verdict(is_known=False)) for pair in pairs)
            return
        for pair, answer in zip(pairs, links.answers_at(self._predictor, pairs), strict=True):
            yield pair, Verdict(links.is_unlikely(str(pair.connective), answer), _kept_bars(answer))

    def _at_joints(self, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, Verdict]]:
        assert self._predictor
        words, askable = self._predictor.scorer().inventory, []
        for pair, is_worth in zip(pairs, worth_asking(self._predictor, pairs), strict=True):
            if not is_worth:
                yield pair, Verdict()
            elif pair.connective and pair.connective not in words:
                yield pair, Verdict(is_known=False)
            else:
                askable.append(pair)
        for pair, said in zip(
            askable, judgement.judge_joints(self._predictor, askable), strict=True
        ):
            is_flagged = said.is_unlikely or said.is_missing
            margin = round(said.margin, 3) if said.margin < judgement.NARROW_MARGIN else None
            if is_flagged or said.is_turn or margin is not None:
                bars = _kept_bars(said.prediction)
                yield pair, Verdict(is_flagged, bars, margin=margin, is_turn=said.is_turn)
            else:
                yield pair, Verdict()


def _kept_bars(answer: Prediction) -> dict[str, float]:
    return {word: round(share, 4) for word, share in islice(answer.bars.items(), _BARS_KEPT)}


class Judges:
    """For a process that lasts: another judge once the live version or the user's words change."""

    def __init__(
        self,
        name: str | None,
        load: Callable[[], "Predictor"],
        registry: Registry,
        inventory_file: InventoryFile,
        cache_folder: Path | None,
        precision: str,
    ) -> None:
        self._name, self._load, self._precision = name, load, precision
        self._registry, self._inventory_file = registry, inventory_file
        self._cache = cache(lambda: VerdictCache(cache_folder))
        self._lock = threading.Lock()
        self._last: tuple[str, Judge] | None = None

    @property
    def inventory(self) -> Inventory:
        return self._inventory_file.current()

    def current(self) -> Judge:
        with self._lock:
            name = self._name or self._registry.live()
            parts = self._registry, self.inventory, self._cache(), self._precision
            judge = Judge(name, self._load, *parts)
            if self._last is None or self._last[0] != judge.identity:
                self._last = judge.identity, judge
            return self._last[1]
