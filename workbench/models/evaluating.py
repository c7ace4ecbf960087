"""Measuring one model, or two on the same pairs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from connective.candidates import Candidates
from connective.errors import TsunagiError
from connective.evaluation import Evaluation, evaluate
from connective.inventory import InventoryName, Prior
from connective.pairs import Pair, read_pairs
from db.labels.label import TiedLabel
from pretrain.retrain.training_labels import trained_on_without_record, training_events
from workbench.bench import Workbench
from workbench.rights import Role, action

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor


@action(Role.ADMIN)
def pairs_to_measure(bench: Workbench, file: Path | None) -> list[Pair]:
    """A file's labelled pairs or, without one, the stored labels outside the train split."""
    if file:
        if pairs := list(read_pairs(file, labelled=True, openings=bench.inventory)):
            return pairs
        raise TsunagiError(f"{file.name} holds no pairs.", f"{file.name} に文の組がありません。")
    held = (event.label for event in training_events(bench.project.store) if event.split != "train")
    if not (labels := [label for label in held if label and not isinstance(label, TiedLabel)]):
        raise TsunagiError(
            "Choose a file: no stored label is held out yet.",
            "検証用のラベルがまだありません。ファイルを指定してください。",
        )
    return [replace(label.pair, connective=label.connective) for label in labels]


@action(Role.ADMIN)
def load_version(bench: Workbench, name: str | None) -> "Predictor":
    """On a server. By default it is the one that answers."""
    model = bench.project.model
    return model.load(name or model.name)


@action(Role.ADMIN)
def compare(
    bench: Workbench,
    models: Sequence["Predictor"],
    pairs: Sequence[Pair],
    inventory: InventoryName,
    prior: Prior,
    on_progress: Callable[[int], None],
    candidates: Candidates = None,
) -> list[Evaluation]:
    """A pair that any of the models was trained on is left out for all of them."""
    project = bench.project
    known = set[str]().union(*(model.version.recalled_keys for model in models))
    if until := max(project.registry.unrecorded_training(model.name)[0] for model in models):
        known |= trained_on_without_record(project.store, until)
    return [
        evaluate(model, pairs, inventory, prior, on_progress, candidates, known) for model in models
    ]
