"""How often does `check` catch a swapped or deleted connective, and flag what the author wrote?

python -m benchmarks.checking DATA

The thresholds come from held-out pairs of DATA/pairs/train*.jsonl.xz and DATA/corpus, and are then
measured on the dev- files. They belong in the notes of the model's tsunagi.json.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from connective import Predictor
from connective.checker.fit import lift, usual_shares, want_of_one
from connective.formats.documents.reading import read_documents
from connective.inference.result import Prediction
from connective.inventory import NO_CONNECTIVE, shipped_inventory
from connective.mining import MiningRules, mine
from connective.pairs import Pair, read_pairs
from pretrain.build.selection import in_hash_order

INVENTORY = shipped_inventory()
PAPER = INVENTORY.select("paper")
_TRAINING_PAIRS, _BARE_JOINTS = 1600, 600
_FALSE_ALARMS = 0.035  # leaves room under 5% for other kinds of text
_FALSE_ALARMS_WHERE_BARE = 0.015  # most joints are bare, so this must be lower


def swaps_for(word: str) -> list[str]:
    """Those of the paper's 21 that differ from `word` in relation and in group."""
    own = INVENTORY[word]
    return [c.word for c in PAPER if c.relation != own.relation and c.group != own.group]


def held_out(pairs: Iterable[Pair], split: str) -> list[Pair]:
    return in_hash_order(p for p in pairs if p.split == split and p.source != "aozora")


def main(data: Path) -> None:
    predictor = Predictor.load("default")
    usual = usual_shares(predictor)

    def predict(pairs: Iterable[Pair]) -> list[Prediction]:
        return list(predictor.predict_many(pairs, "extended", "natural"))

    def own_lift(prediction: Prediction) -> float:
        return lift(str(prediction.pair.connective), prediction, usual)

    files = sorted(data.glob("pairs/train*.jsonl.xz"))
    joined = (p for file in files for p in read_pairs(file) if p.connective in PAPER)
    lifts = [own_lift(p) for p in predict(held_out(joined, "dev")[:_TRAINING_PAIRS])]
    unlikely = np.quantile(lifts, _FALSE_ALARMS).round(2)

    modern = [file for file in sorted((data / "corpus").iterdir()) if "aozora" not in file.name]
    mined = mine(read_documents(modern), INVENTORY, INVENTORY, MiningRules(no_connective=0.05))
    bare = [pair for pair in mined if pair.connective == NO_CONNECTIVE]
    wants, further = (
        np.array([want_of_one(p) for p in predict(held_out(bare, split)[:_BARE_JOINTS])])
        for split in ("dev", "test")
    )
    missing = np.quantile(wants, 1 - _FALSE_ALARMS_WHERE_BARE).round(2)
    print(f'"thresholds": {{"unlikely_below": {unlikely}, "missing_above": {missing}}}')
    print(f"{np.mean(further > missing):.1%} of {len(further)} further bare joints flagged")

    for name in "dev-natural", "dev-modern":
        predictions = predict(read_pairs(data / f"pairs/{name}.jsonl"))
        caught = [
            np.mean([lift(w, p, usual) < unlikely for w in swaps_for(str(p.pair.connective))])
            for p in predictions
        ]
        print(
            f"{name}: {np.mean(caught):.1%} of swaps caught, "
            f"{np.mean([own_lift(p) < unlikely for p in predictions]):.1%} of the authors' own "
            f"flagged, {np.mean([want_of_one(p) > missing for p in predictions]):.1%} of deletions"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
