"""The default model against transformers' fill-mask pipeline, and against itself in fp32.

python -m benchmarks.speed PAIRS
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, median

from transformers import pipeline

from connective import Predictor
from connective.inventory import shipped_inventory
from connective.pairs import Pair, read_pairs
from connective.prediction import Prediction
from connective.registry import DEFAULT_BASE, DEFAULT_REVISION

PAPER = shipped_inventory().select("paper")
_TIMED_PAIRS = 40
_BATCH_SIZES = 1, 4, 16


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def compare_speed(quick: Predictor, pairs: list[Pair]) -> None:
    """A file is timed on the same pairs for both, since their length decides the time."""
    fill = pipeline("fill-mask", DEFAULT_BASE, revision=DEFAULT_REVISION, device="cpu")
    baseline = partial(fill, targets=PAPER.words, top_k=len(PAPER))
    sample = pairs[:: len(pairs) // _TIMED_PAIRS + 1]
    texts = [f"{pair.first}{fill.tokenizer.mask_token}、{pair.second}" for pair in sample]
    theirs = median(seconds(partial(baseline, text)) for text in texts)
    ours = median(seconds(partial(quick.predict, pair.first, pair.second)) for pair in sample)
    print(f"One pair: {theirs * 1000:.0f} ms against {ours * 1000:.0f} ms, {theirs / ours:.1f}×")
    theirs, size = min((seconds(partial(baseline, texts, batch_size=n)), n) for n in _BATCH_SIZES)
    ours = seconds(lambda: list(quick.predict_many(sample * 10))) / 10
    print(
        f"A file: {len(sample) / theirs:.1f} pairs/s in batches of {size} against "
        f"{len(sample) / ours:.1f}, {theirs / ours:.1f}×"
    )


def accuracies(predictions: list[Prediction]) -> str:
    macro = mean(
        mean(p.top == word for p in predictions if p.pair.connective == word)
        for word in {p.pair.connective for p in predictions}
    )
    group = mean(
        next(iter(p.groups)) == PAPER.group_of(str(p.pair.connective)) for p in predictions
    )
    return f"macro {macro:.3f}, group {group:.3f}"


def main(file: Path) -> None:
    pairs, quick = list(read_pairs(file, labelled=True)), Predictor.load("default")
    compare_speed(quick, pairs)
    answers = []
    for predictor in quick, Predictor.load("default", precision="fp32"):
        answers.append(list(predictor.predict_many(pairs, prior="balanced")))
        print(f"{predictor.encoder.arithmetic}: {accuracies(answers[-1])}")
    print(f"The same top choice: {mean(a.top == b.top for a, b in zip(*answers, strict=True)):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
