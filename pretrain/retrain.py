"""Learn from the stored labels. The encoder stays as it is, and the head takes a small change."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import kl_div

from connective.encoding import OnProgress
from connective.predictor import Predictor, Scorer
from connective.version import Version
from db.history import Entry
from db.schema import timestamp
from pretrain.gate import Verdict, judge
from pretrain.head_fitting import fit_head
from pretrain.lessons import (
    Lessons,
    kinds_of,
    log_prior_in,
    logits_in,
    scope_of,
    targets_of,
    updated_frequency,
)
from pretrain.loop import OnStep
from pretrain.readiness import check_enough

# Tight, so that labels from one kind of text still help on another.
_LEEWAY = 0.15
_BIAS_LEEWAY = 0.3
_STEPS = 200
_GROUPS_WORTH = 100  # labels


def retrain(
    live: Predictor,
    entries: Sequence[Entry],
    on_progress: OnProgress | None = None,
    on_step: OnStep | None = None,
) -> tuple[Version, Verdict]:
    """A candidate taught by the `train` split, and the gate's verdict on the other two."""
    root = live.scorer_from(live.version.root or live.version.head)
    usable = [
        (e.split, e.label) for e in entries if e.label and e.label.connective in root.head.words
    ]
    check_enough(Counter(split for split, _ in usable))
    labels = [label for _, label in usable]
    lessons = Lessons(
        live.vectors([label.pair for label in labels], on_progress),
        targets_of(labels, root.head.words),
    )
    is_taught = torch.tensor([split == "train" for split, _ in usable])
    scope = scope_of(lessons.targets, root)
    candidate = learn(root, lessons[is_taught], scope, on_step)
    verdict = judge(
        candidate,
        live.scorer(),
        root,
        taught=lessons[is_taught],
        held_out=lessons[~is_taught],
        scope=scope,
        probes=live.probe_vectors,
    )
    notes = {"parent": live.name, "created_at": timestamp(), "passed": verdict.passed}
    version = Version(
        live.encoder.spec,
        root.inventory,
        candidate.head,
        live.version.adapter,
        root.head,
        notes | {"scores": verdict.scores},
    )
    return version, verdict


def learn(root: Scorer, taught: Lessons, scope: Tensor, on_step: OnStep | None = None) -> Scorer:
    frequency = updated_frequency(taught.targets, root, scope)
    start = replace(root, head=replace(root.head, frequency=frequency))
    log_prior = log_prior_in(taught.targets, start, scope).expand_as(taught.targets)
    head = fit_head(
        start,
        taught.vectors,
        taught.targets,
        log_prior,
        leeway=_LEEWAY,
        bias_leeway=_BIAS_LEEWAY,
        steps=_STEPS,
        on_step=on_step,
        restraint=_keeping_the_groups(start, taught, scope),
    )
    return replace(root, head=head)


def _keeping_the_groups(
    start: Scorer, taught: Lessons, scope: Tensor
) -> Callable[[Tensor, Tensor], Tensor]:
    """A loss for moving probability between groups, which fades as the labels grow in number.

    Without it a few labels for one word would raise it above every group, not just within its own.
    """
    kinds = kinds_of(start)

    def groups(scores: Tensor) -> Tensor:
        return logits_in(scores, start, scope).softmax(1) @ kinds

    before = groups(start.scores(taught.vectors))

    def divergence(scores: Tensor, rows: Tensor) -> Tensor:
        lost = kl_div(groups(scores).clamp(min=1e-12).log(), before[rows], reduction="batchmean")
        return lost * _GROUPS_WORTH / len(taught)

    return divergence
