"""Fit the head for a project's own labels, and judge it by cross-validation.

A label set has no probe pairs, and often few labels, so every label takes a turn at being held out.
"""

from dataclasses import replace

import torch
from torch import Tensor

from connective.errors import Message
from connective.inference.scorer import Scorer
from pretrain.retrain.encoded_labels import EncodedLabels
from pretrain.retrain.training_labels import MIN_LABELS
from pretrain.retrain.verdict import Verdict
from pretrain.training.head_fitting import cross_entropy, fit_head
from pretrain.training.loop import OnStep

_PRIOR_STD = 1.0
_STEPS = 200
_FOLDS = 5
_MOST_JUDGED = 2000
_LEAST_GAIN = 0.01  # in nats


def fit_label_head(root: Scorer, labels: EncodedLabels, on_step: OnStep | None = None) -> Scorer:
    head = fit_head(
        root,
        labels.vectors,
        labels.targets,
        torch.zeros_like(labels.targets),
        prior_std=_PRIOR_STD,
        steps=_STEPS,
        on_step=on_step,
    )
    return replace(root, head=head)


def cross_validate(root: Scorer, labels: EncodedLabels) -> Verdict:
    """It must beat both the model before any label, and the labels' frequencies alone."""
    if len(labels) < MIN_LABELS:
        objection = Message(
            f"Changing them takes {MIN_LABELS} labels or more; there are {len(labels):,}.",
            f"そこまで学ぶには、ラベルが{MIN_LABELS}件以上必要です。現在は{len(labels):,}件です。",
        )
        return Verdict({}, [objection])
    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))
    labels = labels[order[:_MOST_JUDGED]]
    fold = torch.arange(len(labels)) % _FOLDS
    learned, by_frequency = torch.zeros_like(labels.targets), torch.zeros_like(labels.targets)
    for held in (fold == number for number in range(_FOLDS)):
        learned[held] = fit_label_head(root, labels[~held]).scores(labels.vectors[held])
        by_frequency[held] = (labels.targets[~held].sum(0) + 0.5).log()
    scores = {"held_out": float(len(labels)), "folds": float(_FOLDS)}
    scores |= _fit(learned, labels.targets, "") | _fit(
        root.scores(labels.vectors), labels.targets, "live_"
    )
    objections = []
    if not scores["loss"] < float(cross_entropy(by_frequency, labels.targets)) - _LEAST_GAIN:
        objections.append(
            Message(
                "The labels can't yet be told from their sentences better than by which is "
                "commonest. Check them, or add more.",
                "文からラベルを当てる力が、最も多いラベルを選ぶ場合を上回りません。"
                "ラベルを見直すか、増やしてください。",
            )
        )
    if not scores["loss"] < scores["live_loss"]:
        objections.append(
            Message(
                "The training brought no gain over the labels' own connectives.",
                "学習しても、各ラベルの接続詞から予測する場合より良くなりませんでした。",
            )
        )
    return Verdict(scores, objections)


def _fit(logits: Tensor, targets: Tensor, prefix: str) -> dict[str, float]:
    fits = targets.gather(1, logits.argmax(1, keepdim=True)) > 0
    loss = cross_entropy(logits, targets)
    return {f"{prefix}loss": float(loss), f"{prefix}accuracy": float(fits.float().mean())}
