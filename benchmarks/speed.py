"""Our int8 path against ONNX Runtime and OpenVINO, each engine in a process of its own.

pip install '.[benchmarks]'
python -m benchmarks.speed PAIRS [--model default] [--pairs 60] [--exports FOLDER]

The other engines' files take a while to write. --exports keeps them for the next run.
"""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import typer

from benchmarks.peers import ENGINES, Peer, export
from connective import Predictor
from connective.inference.versions.registry import SHIPPED
from connective.inference.versions.version import Version
from connective.pairs.pair import Pair, read_pairs

_EVERY_NTH_ALONE = 5
_OURS = "Tsunagi"


class Timing(NamedTuple):
    one_pair: float  # the median, in seconds
    pairs_a_second: float
    tops: list[str]


def measure(model: str, engine: str, folder: Path, pairs: list[Pair]) -> Timing:
    """A file gets the better of batches and single pairs."""
    predictor = Predictor.load(model)
    if engine != _OURS:
        peer = Peer(engine, folder, predictor.encoder)
        predictor = Predictor(model, predictor.version, peer, predictor.settings)
    predictor.predict("雨が降った。", "傘を差した。")
    alone, waits = pairs[::_EVERY_NTH_ALONE], []
    for pair in alone:
        started = time.perf_counter()
        list(predictor.predict_many([pair]))
        waits.append(time.perf_counter() - started)
    started = time.perf_counter()
    tops = [p.top for p in predictor.predict_many(pairs, "paper", "balanced")]
    in_batches = time.perf_counter() - started
    singly = sum(waits) * _characters(pairs) / _characters(alone)
    return Timing(median(waits), len(pairs) / min(in_batches, singly), tops)


def _characters(pairs: list[Pair]) -> int:
    return sum(len(pair.first + pair.second) for pair in pairs)


def _export(model: str, folder: Path) -> None:
    export(Version.load(SHIPPED[model]), folder)


def in_a_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main(file: Path, model: str = "default", pairs: int = 60, exports: Path | None = None) -> None:
    every = list(read_pairs(file))
    sample = every[:: max(1, len(every) // pairs)][:pairs]
    with TemporaryDirectory() as temporary:
        (folder := (exports or Path(temporary)) / model).mkdir(parents=True, exist_ok=True)
        if not all((folder / name).exists() for _, name in ENGINES.values()):
            in_a_process(_export, model, folder)
        timings = {
            engine: in_a_process(measure, model, engine, folder, sample)
            for engine in (*ENGINES, _OURS)
        }
    ours, exact = timings[_OURS], timings["ONNX Runtime, fp32"].tops
    for engine, timing in timings.items():
        same = mean(a == b for a, b in zip(timing.tops, exact, strict=True))
        print(
            f"{model}, {engine}: {timing.one_pair * 1000:.0f} ms "
            f"({timing.one_pair / ours.one_pair:.2f}× ours), "
            f"{timing.pairs_a_second:.1f} pairs/s "
            f"({ours.pairs_a_second / timing.pairs_a_second:.2f}×), keeps {same:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    typer.run(main)
