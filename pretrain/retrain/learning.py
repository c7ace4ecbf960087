"""Learn from the stored labels, with the encoder left as it is.

A new version always recalls the labelled pairs. Its head takes a small general change too, if the
gate finds that the change is good for pairs that it has not seen.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import kl_div

from connective.errors import TsunagiError
from connective.inference.encoders.base import OnProgress
from connective.inference.label_scorer import Verbalizer
from connective.inference.predictor import Predictor
from connective.inference.scorer import Scorer
from connective.inference.versions.registry import Registry
from connective.inference.versions.version import Version
from connective.inventory import Inventory, shipped_inventory
from connective.japanese.register import registers_against
from db.labels.history import LabelEvent
from db.labels.label import Label, votes_of
from db.schema import timestamp
from pretrain.retrain.encoded_labels import (
    EncodedLabels,
    groups_worth,
    kinds_of,
    log_prior_in,
    logits_in,
    scope_of,
    updated_frequency,
)
from pretrain.retrain.gate import changed_answers, judge, too_few
from pretrain.retrain.label_head import cross_validate, fit_label_head
from pretrain.retrain.remembering import count_corrections, with_memory
from pretrain.retrain.training_labels import labels_digest
from pretrain.retrain.verdict import Corrections, Verdict
from pretrain.training.head_fitting import fit_head
from pretrain.training.loop import OnStep
from pretrain.training.targets import targets_of

# Tight, so that labels from one kind of text still help on another.
_PRIOR_STD = 0.15
_BIAS_PRIOR_STD = 0.3
_STEPS = 200
_LABELS_TO_OVERRULE = 3  # a word's register


def retrain(
    live: Predictor,
    events: Sequence[LabelEvent],
    on_progress: OnProgress | None = None,
    on_step: OnStep | None = None,
) -> tuple[Version, Verdict, Corrections]:
    """The head learns from the `train` split, and the gate tries it on the other two."""
    used = {word for e in events if e.label for vote in votes_of(e.label) for word in vote.words}
    known = live.scorer().inventory
    newer = [c for c in shipped_inventory() if c.word in used and c.word not in known]
    root = live.scorer_from(live.version.root or live.version.head, newer)
    if not known.is_label_set:
        root = replace(root, inventory=_with_registers(root.inventory, []))
    labelled = [(e, e.label) for e in events if e.label and e.label.connective in root.head.words]
    if not labelled:
        raise TsunagiError(
            f"{live.name} has no answer for any of the labels' words.",
            f"{live.name} は、どのラベルの語も扱えません。",
        )
    labels = [label for _, label in labelled]
    encoded = EncodedLabels(
        live.vectors.kept([label.pair for label in labels], on_progress),
        targets_of(labels, root.head.words),
    )

    was_fitted = _fitted_by(live.version, labels, encoded)
    is_reset = was_fitted is None
    general = root if is_reset else live.scorer(newer)
    fitted = torch.zeros(len(labels), dtype=torch.bool) if was_fitted is None else was_fitted
    is_train = torch.tensor([event.split == "train" for event, _ in labelled])
    training, held_out = encoded[is_train], encoded[~is_train & ~fitted]
    if known.is_label_set:
        is_learned = torch.tensor([event.split != "test" for event, _ in labelled])
        if (verdict := cross_validate(root, encoded[is_learned])).passed:
            general, fitted = fit_label_head(root, encoded[is_learned], on_step), is_learned
    elif shortage := too_few(len(training), len(held_out)):
        verdict = shortage
    else:
        scope = scope_of(training.targets, root)
        candidate = learn(root, training, scope, on_step)
        verdict = judge(
            candidate,
            general,
            root,
            training=training,
            held_out=held_out,
            probes=live.probe_vectors,
        )
        if verdict.passed:
            train = [label for event, label in labelled if event.split == "train"]
            general = replace(candidate, inventory=_with_registers(root.inventory, train))
            fitted = is_train

    scores = verdict.scores | changed_answers(live.scorer(newer), general, live.probe_vectors)
    scores |= {"labels": float(len(labels)), "reset": float(is_reset)}
    notes = {"parent": live.name, "created_at": timestamp(), "passed": verdict.passed}
    notes |= {"scores": scores, "labels_digest": labels_digest(events)}
    notes |= {key: live.version.notes[key] for key in ["thresholds"] if key in live.version.notes}
    # A head that is carried over brings along what it was trained on, and so does a tuned encoder.
    is_carried = not (verdict.passed or is_reset) or live.version.spec.bundled
    if is_carried:
        notes["unrecorded_training"] = Registry(live.settings).unrecorded_training(live.name)
    plain = Version(live.encoder.spec, root.inventory, root.head, live.version.adapter)
    if isinstance(root.lexicon, Verbalizer):
        beneath = root.lexicon.source
        plain = replace(
            plain, source=replace(plain, inventory=beneath.inventory, head=beneath.head)
        )
    version = replace(
        plain,
        inventory=general.inventory,
        head=general.head,
        root=root.head,
        notes=notes,
        fit=live.version.fit,
    )
    version = with_memory(version, labelled, encoded, fitted)
    before, after = (live.with_version("", each) for each in (plain, version))
    corrections = count_corrections(before, after, labelled, encoded.vectors)
    return version, replace(verdict, scores=scores), corrections


def _fitted_by(version: Version, labels: Sequence[Label], encoded: EncodedLabels) -> Tensor | None:
    """[labels]: those that the version's head learned from.

    None if one has since been changed or removed, since the head must then forget it.
    """
    fitted, memory = torch.zeros(len(labels), dtype=torch.bool), version.memory
    if version.root is not None and version.notes.get("holds_purged"):
        return None
    if memory is None or version.root is None:
        return fitted
    for row, label in enumerate(labels):
        if (then := memory.rows.get(label.pair.key)) is not None and memory.fitted[then]:
            fitted[row] = bool(memory.targets[then].argmax() == encoded.targets[row].argmax())
    return fitted if fitted.sum() == memory.fitted.sum() else None


def _with_registers(inventory: Inventory, labels: Sequence[Label]) -> Inventory:
    """The shipped registers, but for words that the labels keep using outside theirs."""
    shipped = {connective.word: connective.register for connective in shipped_inventory()}
    outside = Counter(
        label.connective
        for label in labels
        if shipped.get(label.connective) in registers_against(label.pair.first, label.pair.second)
    )
    shipped |= {word: "neutral" for word, count in outside.items() if count >= _LABELS_TO_OVERRULE}
    return Inventory(replace(c, register=shipped.get(c.word, c.register)) for c in inventory)


def learn(
    root: Scorer, training: EncodedLabels, scope: Tensor, on_step: OnStep | None = None
) -> Scorer:
    if root.inventory.is_label_set:
        return fit_label_head(root, training, on_step)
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
