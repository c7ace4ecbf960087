"""How often does `check` catch a swapped connective, and how often does it flag the author's own?

python -m benchmarks.checking DATA

The threshold comes from held-out pairs of DATA/train.jsonl.xz, and is measured on the dev- files.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from connective import Predictor
from connective.checking import UNLIKELY_BELOW, lift, usual_shares, wants_one
from connective.inventory import shipped_inventory
from connective.pairs import Pair, read_pairs
from pretrain.selection import in_hash_order

INVENTORY = shipped_inventory()
PAPER = INVENTORY.select("paper")
_TRAINING_PAIRS = 1600
_FALSE_ALARMS = 0.035  # leaves room under 5% for other kinds of text


def swaps_for(word: str) -> list[str]:
    """Those of the paper's 21 that differ from `word` in relation and in group."""
    own = INVENTORY[word]
    return [c.word for c in PAPER if c.relation != own.relation and c.group != own.group]


def report(name: str, predictor: Predictor, pairs: Iterable[Pair]) -> list[float]:
    """Returns the lifts of the authors' own connectives."""
    usual, own, caught, wanted = usual_shares(predictor), [], [], []
    for prediction in predictor.predict_many(pairs, "extended"):
        word = str(prediction.pair.connective)
        own.append(lift(word, prediction, usual))
        caught.append(
            np.mean([lift(w, prediction, usual) < UNLIKELY_BELOW for w in swaps_for(word)])
        )
        wanted.append(wants_one(prediction))
    print(
        f"{name}: {np.mean(caught):.1%} of swaps caught, "
        f"{np.mean(np.array(own) < UNLIKELY_BELOW):.1%} of the authors' own flagged, "
        f"{np.mean(wanted):.1%} of deletions found"
    )
    return own


def main(data: Path) -> None:
    predictor = Predictor.load("default")
    held_out = in_hash_order(
        pair
        for pair in read_pairs(data / "train.jsonl.xz")
        if pair.split == "dev" and pair.source != "aozora" and pair.connective in PAPER
    )
    own = report("train", predictor, held_out[:_TRAINING_PAIRS])
    print(f"These pairs put the threshold at {np.quantile(own, _FALSE_ALARMS):.3f}.")
    for name in "dev-natural", "dev-modern", "dev-extended":
        report(name, predictor, read_pairs(data / f"{name}.jsonl"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
