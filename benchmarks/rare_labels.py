"""What micro-F1 does a project reach where most pairs have the null label?

python -m benchmarks.rare_labels CORPUS_FOLDER [MODEL]

The pairs are those of pretrain/building/relation_pairs.py that the relation probe never saw. A
project's labels come from the corpus's dev split, and it is measured on the test split.
"""

import random
import re
import sys
from dataclasses import replace
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
from torch import Tensor
from torch.nn.functional import pad

from benchmarks.label_sets import retrained
from connective import Predictor
from connective.evaluation.f1 import micro_f1
from connective.inference.schemes.relation_probe import RELATIONS
from connective.inventories.label_sets import LabelSet, discourse_relations
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings
from db.projects import create_project
from pretrain.building.relation_pairs import corpus_pairs

SIZES = (0, 250, 1150)
_DRAWS = 3
_PATTERNS = {
    "原因・理由": "ので|から|ため",
    "目的": "ためには?|ように",
    "条件": "ば|たら|なら|と",
    "逆接": "が|けど|のに|ても",
}


def f1_of(answers: list[str], test: list[Pair]) -> float:
    words, null = discourse_relations().words, str(discourse_relations().null_label)
    truth, given = (
        np.array([words.index(word) for word in each])
        for each in ([str(pair.connective) for pair in test], answers)
    )
    return micro_f1(truth, given, words.index(null))


def by_pattern(pair: Pair) -> str:
    found = (label for label, end in _PATTERNS.items() if re.search(f"(?:{end})、?$", pair.first))
    return next(found, str(discourse_relations().null_label))


def after_retrain(
    start: Predictor, labelled: list[Pair], test: list[Pair], vectors: Tensor
) -> float:
    model = retrained(start, [replace(pair, extra={}) for pair in labelled])  # split by their text
    return f1_of([answer.top for answer in model.answer(test, vectors)], test)


def main(corpus: Path, model: str = "default") -> None:
    pairs, preset = list(corpus_pairs(corpus)), discourse_relations()
    pool, test = ([pair for pair in pairs if pair.split == split] for split in ("dev", "test"))
    related = sum(pair.connective != preset.null_label for pair in test)
    print(f"{len(test):,} test pairs, of which {related} have a relation")
    print(f"four patterns: {f1_of(list(map(by_pattern, test)), test):.3f}")
    names = LabelSet(replace(each, connectives=(), links=()) for each in preset.classes)
    start, vectors = None, None
    with TemporaryDirectory() as home:
        for project, labels in ("preset", preset), ("names", names):
            settings = Settings(home=Path(home), database_url=None, project=project)
            create_project(settings, labels)
            start = Predictor.load(model, settings=settings, reuse=start)
            if vectors is None:
                vectors = start.vectors.of(test)
                unprobed = pad(vectors[:, :-RELATIONS], (0, RELATIONS))
                print(f"without the probe: {after_retrain(start, [], test, unprobed):.3f}")
            for size in SIZES:
                draws = [
                    after_retrain(start, random.Random(seed).sample(pool, size), test, vectors)
                    for seed in range(_DRAWS if size else 1)
                ]
                print(
                    f"{project}, {size} labels: {mean(draws):.3f}", np.round(draws, 3), flush=True
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
