"""How does accuracy on a project's own labels grow with their number?

python -m benchmarks.label_sets DATA

The labels are the four of the `pdtb-top` preset, read off the connectives that authors wrote. They
come from the dev split of DATA/pairs/train*.jsonl.xz, and accuracy is on its test split.
"""

import random
import shutil
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import plotly.graph_objects as go
import torch

from connective import Predictor
from connective.inventories.inventory import shipped_inventory
from connective.inventories.label_sets import PRESETS, LabelSet, read_label_set
from connective.pairs.pair import Pair, read_pairs
from connective.runtime.settings import Settings
from db.labels.history import LabelEvent
from db.labels.label import Label
from db.projects import create_project
from pretrain.building.selection import in_hash_order
from pretrain.retrain.learning import retrain

SIZES = (0, 25, 50, 100, 200, 400)
_POOL, _TESTED, _DRAWS = 500, 600, 3
_PICTURE = Path(__file__).parents[1] / "docs/images/label-sets.png"


def relabelled(pairs: Iterable[Pair], labels: LabelSet) -> list[Pair]:
    inventory = shipped_inventory()
    label_of = {inventory[word].headword: c.word for c in labels.classes for word in c.connectives}
    known = ((pair, label_of.get(inventory[str(pair.connective)].headword)) for pair in pairs)
    return [Pair(pair.first, pair.second, label) for pair, label in known if label]


def retrained(start: Predictor, labelled: list[Pair]) -> Predictor:
    """By a real Retrain, with its gate, and with a tenth of the labels in the test split."""
    events = [
        LabelEvent(n, n, pair.split, "import", "", "", Label(pair, str(pair.connective)))
        for n, pair in enumerate(labelled)
    ]
    return start.with_version("", retrain(start, events)[0]) if events else start


def accuracy(
    start: Predictor, labelled: list[Pair], test: list[Pair], vectors: torch.Tensor
) -> float:
    model = retrained(start, labelled)
    return mean(answer.top == answer.pair.connective for answer in model.answer(test, vectors))


def draw(curves: dict[str, list[float]], commonest: float) -> None:
    from playwright.sync_api import sync_playwright

    x = list(map(str, SIZES))
    figure = go.Figure([go.Scatter(x=x, y=curve, name=name) for name, curve in curves.items()])
    figure.add_scatter(
        x=x,
        y=[commonest] * len(x),
        name="always the commonest",
        mode="lines",
        line={"dash": "dot", "color": "grey"},
    )
    figure.update_layout(
        template="simple_white",
        xaxis_title="Labels",
        yaxis_title="Accuracy",
        margin={"t": 10, "b": 10},
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 760, "height": 380})
        page.set_content(figure.to_html(config={"staticPlot": True}, default_height="360px"))
        page.screenshot(path=_PICTURE)


def main(data: Path) -> None:
    labels, files = read_label_set(PRESETS["pdtb-top"]), sorted(data.glob("pairs/train*.jsonl.xz"))
    held = [p for f in files for p in read_pairs(f) if p.split != "train" and p.source != "aozora"]
    pool, test = (
        in_hash_order(relabelled((p for p in held if p.split == split), labels))[:size]
        for split, size in (("dev", _POOL), ("test", _TESTED))
    )
    commonest = max(Counter(pair.connective for pair in test).values()) / len(test)
    print(f"{len(test):,} test pairs; the commonest label has {commonest:.3f}")
    bare = LabelSet(replace(each, connectives=(), links=()) for each in labels.classes)
    curves, start = {}, None
    with TemporaryDirectory() as home:
        for name, label_set in ("with connectives", labels), ("without", bare):
            create_project(
                settings := Settings(home=Path(home), database_url=None, project=name[-4:]),
                label_set,
            )
            start = Predictor.load("default", settings=settings, reuse=start)
            vectors = start.vectors.of(test)
            curves[name] = [
                mean(
                    accuracy(start, random.Random(seed).sample(pool, size), test, vectors)
                    for seed in range(_DRAWS if size else 1)
                )
                for size in SIZES
            ]
            print(
                name,
                *(f"{size}: {value:.3f}" for size, value in zip(SIZES, curves[name], strict=True)),
                sep="  ",
            )
    curves["without"][0] = float("nan")  # the bars are level, so there is no answer
    draw(curves, commonest)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
