"""Fit a head to labels, starting from the one that had seen none."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import kl_div

from connective.inference.scorer import Scorer
from pretrain.retrain.encoded_labels import (
    EncodedLabels,
    groups_worth,
    kinds_of,
    log_prior_in,
    logits_in,
    updated_frequency,
)
from pretrain.training.head_fitting import fit_head
from pretrain.training.loop import OnStep

# Tight, so that labels from one kind of text still help on another.
_PRIOR_STD = 0.15
_BIAS_PRIOR_STD = 0.3
_LABEL_SETS_PRIOR_STD = 1.0
_STEPS = 200


def learn(
    root: Scorer, training: EncodedLabels, scope: Tensor, on_step: OnStep | None = None
) -> Scorer:
    if root.inventory.is_label_set:
        return _fit_to_label_set(root, training, on_step)
    frequency = updated_frequency(training.targets, root, scope)
    start = replace(root, head=replace(root.head, frequency=frequency))
    log_prior = log_prior_in(training.targets, start, scope).expand_as(training.targets)
    head = fit_head(
        start,
        training.vectors,
        training.targets,
        log_prior,
        prior_std=_PRIOR_STD,
        bias_prior_std=_BIAS_PRIOR_STD,
        steps=_STEPS,
        on_step=on_step,
        restraint=_keeping_the_groups(start, training, scope),
    )
    return replace(root, head=head)


def _fit_to_label_set(root: Scorer, training: EncodedLabels, on_step: OnStep | None) -> Scorer:
    head = fit_head(
        root,
        training.vectors,
        training.targets,
        torch.zeros_like(training.targets),
        prior_std=_LABEL_SETS_PRIOR_STD,
        steps=_STEPS,
        on_step=on_step,
    )
    return replace(root, head=head)


def _keeping_the_groups(
    start: Scorer, training: EncodedLabels, scope: Tensor
) -> Callable[[Tensor, Tensor], Tensor]:
    """A loss for moving probability between groups, which fades as the labels grow in number.

    Without it a few labels for one word would raise it above every group, not just within its own.
    """
    kinds, log_prior = kinds_of(start, scope), logits_in(torch.zeros(()), start, scope)

    def groups(scores: Tensor) -> Tensor:
        return (scores + log_prior).softmax(1) @ kinds

    before, worth = groups(start.scores(training.vectors)), groups_worth(start)

    def divergence(scores: Tensor, rows: Tensor) -> Tensor:
        lost = kl_div(groups(scores).clamp(min=1e-12).log(), before[rows], reduction="batchmean")
        return lost * worth / len(training)

    return divergence
