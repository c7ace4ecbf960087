"""The labels that a model, which has learned from all the others, finds least likely."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from connective.errors import TsunagiError
from connective.inference.encoders.base import OnProgress
from connective.inference.predictor import Predictor
from db.labels.history import LabelEvent
from pretrain.retrain.encoded_labels import EncodedLabels, logits_in, scope_of
from pretrain.retrain.gate import learner_for
from pretrain.training.targets import targets_of

FOLDS = 5


class LabelIssue(NamedTuple):
    event: LabelEvent
    probability: float  # of the label's connective, or of any that it says also fits
    rather: str
    rather_probability: float


def find_label_issues(
    live: Predictor, events: Sequence[LabelEvent], on_progress: OnProgress | None = None
) -> list[LabelIssue]:
    """Each fold is judged by a head that began before any label and saw only the other folds."""
    root = live.scorer_from(live.version.root or live.version.head)
    words = root.head.words
    usable = [(e, e.label) for e in events if e.label and e.label.connective in words]
    if len(usable) < 2 * FOLDS:
        raise TsunagiError(
            f"This needs {2 * FOLDS} labels or more.", f"ラベルが{2 * FOLDS}件以上必要です。"
        )
    labels = [label for _, label in usable]
    vectors = live.vectors.kept([label.pair for label in labels], on_progress)
    encoded = EncodedLabels(vectors, targets_of(labels, words))
    scope, fold = scope_of(encoded.targets, root), torch.arange(len(encoded)) % FOLDS
    probabilities = torch.zeros_like(encoded.targets)
    for judged in (fold == number for number in range(FOLDS)):
        judge = learner_for(root).fit(root, encoded[~judged], scope)
        probabilities[judged] = logits_in(judge.scores(vectors[judged]), judge, scope).softmax(1)
    issues = (
        LabelIssue(event, float(row[targets > 0].sum()), words[row.argmax()], float(row.max()))
        for (event, _), row, targets in zip(usable, probabilities, encoded.targets, strict=True)
        if not targets[row.argmax()]
    )
    return sorted(issues, key=lambda issue: issue.probability / issue.rather_probability)
