"""How many labels does the queue need to reach what 1,000 random ones reach?

python -m benchmarks.active_learning TRAIN OUT.html

It starts from `untuned`, and the authors' connectives play the annotator. The pool is a sample of
the file's `train` split; accuracy is measured on its other two splits.
"""

import random
import sys
from pathlib import Path

import plotly.graph_objects as go
import torch
from torch import Tensor

from connective import Predictor
from connective.inference.scorer import Scorer
from connective.inventories.asking import USUAL
from connective.inventories.inventory import shipped_inventory
from connective.pairs.pair import Pair, read_pairs
from db.labels.label import Label
from pretrain.building.selection import in_hash_order
from pretrain.building.vector_cache import cached_vectors
from pretrain.retrain.encoded_labels import EncodedLabels, scope_of
from pretrain.retrain.gate import learner_for
from pretrain.training.targets import targets_of
from workbench.queue_scorer import SCORED_FOR_EACH_LABEL, TO_CHOOSE_FROM, informativeness

PAPER = shipped_inventory().select("paper")
_POOL, _TEST = 5000, 4000
_SIZES = range(100, 1001, 100)  # it retrains at each
_SEEDS = range(3)


def lessons_from(pairs: list[Pair], predictor: Predictor) -> EncodedLabels:
    inputs = [predictor.encoder.layout.lay_out(pair.first, pair.second) for pair in pairs]
    labels = [Label(pair, str(pair.connective)) for pair in pairs]
    vectors = cached_vectors(predictor.encoder, inputs, Path("work"), lambda _: None)
    return EncodedLabels(vectors, targets_of(labels, predictor.scorer().head.words))


def measure(scorer: Scorer, test: EncodedLabels) -> list[float]:
    """Accuracy with the natural prior, and macro accuracy with the balanced one."""
    truth = test.targets[:, scorer.head.indices(PAPER.words)].argmax(1)
    natural = scorer.probabilities(test.vectors, PAPER, "natural").argmax(1) == truth
    balanced = scorer.probabilities(test.vectors, PAPER, "balanced").argmax(1) == truth
    macro = torch.stack([balanced[truth == word].float().mean() for word in truth.unique()]).mean()
    return [float(natural.float().mean()), float(macro)]


def simulate(
    root: Scorer, pool: EncodedLabels, test: EncodedLabels, is_random: bool, seed: int
) -> Tensor:
    """[sizes, figures]. As on the page, the queue chooses among the pairs scored so far."""
    order = random.Random(seed).sample(range(len(pool)), len(pool))
    chosen, scorer, figures = list[int](), root, []
    scope, columns = scope_of(pool.targets, root), root.head.indices(PAPER.words)
    for size in _SIZES:
        probabilities = scorer.probabilities(pool.vectors, PAPER, USUAL.prior).float()
        priority = torch.full((len(pool),), -torch.inf)
        while len(chosen) < size:
            if is_random:
                chosen.append(order[len(chosen)])
                continue
            # After a Retrain the shortlist is scored anew, from a fresh draw.
            given = len(chosen) - (size - _SIZES.step)
            if not given:
                random.Random(seed * 10_000 + size).shuffle(order)
            drawn = order[: TO_CHOOSE_FROM + SCORED_FOR_EACH_LABEL * given]
            new = [index for index in drawn if priority[index] == -torch.inf]
            labelled = pool.targets[chosen].sum(0)[columns]
            priority[new] = torch.tensor(
                informativeness(probabilities[new].numpy(), labelled.numpy())
            )
            priority[chosen] = -1
            chosen.append(int(priority.argmax()))
        scorer = learner_for(root).fit(root, pool[torch.tensor(chosen)], scope)
        figures.append(measure(scorer, test))
    return torch.tensor(figures)


def main(train: Path, out: Path) -> None:
    predictor = Predictor.load("untuned")
    pairs = in_hash_order(pair for pair in read_pairs(train) if pair.connective in PAPER)
    pool = lessons_from([pair for pair in pairs if pair.split == "train"][:_POOL], predictor)
    test = lessons_from([pair for pair in pairs if pair.split != "train"][-_TEST:], predictor)
    root, figure = predictor.scorer(), go.Figure().set_subplots(1, 2)
    runs = {
        name: torch.stack([simulate(root, pool, test, name == "random", seed) for seed in _SEEDS])
        for name in ("random", "informative")
    }
    for column, measured in enumerate(("accuracy", "macro accuracy")):
        goal = runs["random"][:, -1, column].mean()
        for (name, run), colour in zip(runs.items(), ("#8b939e", "#3b7dd8"), strict=True):
            means, spread = run[..., column].mean(0), run[..., column].std(0)
            needed = next((n for n, mean in zip(_SIZES, means, strict=True) if mean >= goal), None)
            curve = " ".join(f"{mean:.3f}" for mean in means)
            print(f"{measured}, {name}: {curve}; reaches {goal:.3f} at {needed}")
            trace = go.Scatter(x=list(_SIZES), y=means, error_y={"array": spread}, name=name)
            figure.add_trace(trace.update(line_color=colour, showlegend=not column), 1, column + 1)
        figure.update_yaxes(title=measured, col=column + 1)
    figure.update_xaxes(title="labels").update_layout(template="simple_white").write_html(out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
