"""Learn from the stored labels. The encoder stays as it is, and the head takes a small change."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from connective.encoder import OnProgress
from connective.predictor import Predictor, Scorer
from connective.version import Version
from db.history import Entry
from db.schema import timestamp
from pretrain.gate import Verdict, judge
from pretrain.head_fitting import fit_head
from pretrain.lessons import Lessons, log_prior_in, scope_of, targets_of, updated_frequency
from pretrain.loop import OnStep
from pretrain.readiness import check_enough

_LEEWAY = 0.5
_STEPS = 200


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
    check_enough([split for split, _ in usable])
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


def learn(
    root: Scorer, taught: Lessons, scope: torch.Tensor, on_step: OnStep | None = None
) -> Scorer:
    frequency = updated_frequency(taught.targets, root, scope)
    start = replace(root, head=replace(root.head, frequency=frequency))
    log_prior = log_prior_in(taught.targets, start, scope).expand_as(taught.targets)
    head = fit_head(
        start,
        taught.vectors,
        taught.targets,
        log_prior,
        leeway=_LEEWAY,
        steps=_STEPS,
        on_step=on_step,
    )
    return replace(root, head=head)
