"""What a model gains from a user's text: accuracy on other documents of it, before and after.

python -m benchmarks.adaptation SOURCE.jsonl --work FOLDER [--from compact] [--characters 200000]

The same command resumes. `hybrid` takes the steps that the page would, and `mlm` equal compute.
"""

import argparse
import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np

from connective import Predictor
from connective.formats.documents.reading import Document, read_documents
from connective.inference.versions.manifest import MANIFEST
from connective.pairs.mining import MiningRules, mine
from connective.pairs.pair import Pair, digest
from connective.runtime.settings import Settings
from pretrain.building.builder import Builder
from pretrain.building.training_data import from_own_text
from pretrain.electra.run import pretrain
from pretrain.electra.start import adaptation_of, load_start
from pretrain.experiments.intervals import summarise
from pretrain.jobs.runs import locate_start
from pretrain.retrain.fine_tune import teach


def split(source: Path, characters: int, text: Path) -> list[Document]:
    """Writes documents to `text` until it has the characters, and returns the others."""
    whole = (d._replace(blocks=list(d.blocks)) for d in read_documents([source]))
    documents = iter(sorted(whole, key=lambda document: digest(document.name)))
    with text.open("w", encoding="utf-8") as file:
        while characters > 0 and (document := next(documents, None)):
            content = "\n".join(document.paragraphs)
            file.write(json.dumps({"text": content}, ensure_ascii=False) + "\n")
            characters -= len(content)
    return list(documents)


def hits(model: Predictor, pairs: Iterable[Pair]) -> np.ndarray:
    """[2, pairs]: whether the top word is the author's, and whether it has the same relation."""
    inventory = model.scorer().inventory
    both = [
        (inventory[a.top], inventory[str(a.pair.connective)]) for a in model.predict_many(pairs)
    ]
    return np.array(
        [[a.headword == b.headword for a, b in both], [a.relation == b.relation for a, b in both]],
        dtype=float,
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("source", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--from", dest="start", default="compact")
    parser.add_argument("--characters", type=int, default=200_000)
    parser.add_argument("--pairs", type=int, default=1500)
    given = parser.parse_args()
    given.work.mkdir(exist_ok=True)
    text, start = given.work / "text.jsonl", locate_start(Settings(), given.start)
    others, origin = split(given.source, given.characters, text), Predictor.load(start)
    scorer = origin.scorer()
    known = dict(zip(scorer.head.words, scorer.head.frequency.tolist(), strict=True))
    data = from_own_text([text], [], set(), scorer.inventory, known)
    trained = {pair.key for pair in data.train}
    found = mine(others, scorer.inventory, scorer.inventory, MiningRules(across_paragraphs=True))
    test = list(islice((pair for pair in found if pair.key not in trained), given.pairs))
    print(f"{len(data.train):,} pairs and {len(data.spare):,} plain joints; {len(test):,} to test")

    hybrid = adaptation_of(start).sized_for(given.characters)
    arms = {"none": None, "hybrid": hybrid, "mlm": hybrid.at_equal_compute(objective="mlm")}
    scores = {"before": hits(origin, test)}
    print(
        f"before: word {scores['before'][0].mean():.3f}, relation {scores['before'][1].mean():.3f}"
    )
    for name, recipe in arms.items():
        run, tuned = given.work / name, given.work / f"{name}-tuned"
        if not (tuned / MANIFEST).exists():
            if recipe:
                pretrain([text], recipe, run, lambda *_: None)
            builder = Builder(data, given.work / "tuning", lambda *_: None)
            model = load_start(str(run) if recipe else start)
            teach(builder, model, origin, hybrid.adapters).save(tuned)
        scores[name] = hits(Predictor.load(tuned), test)
        print(f"{name}, {recipe.steps if recipe else 0} steps of pretraining:")
        for row, measure in enumerate(("word", "relation")):
            gains = (
                f"{gain['mean']:+.3f} ({gain['low']:+.3f} to {gain['high']:+.3f}) against {other}"
                for other in ("before", "none")
                for gain in [summarise((scores[name] - scores[other])[[row]])]
            )
            print(f"  {measure} {scores[name][row].mean():.3f}", *gains, sep=", ", flush=True)


if __name__ == "__main__":
    main()
