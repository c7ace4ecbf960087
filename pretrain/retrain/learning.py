"""Learn from the stored labels, with the encoder left as it is.

A new version always recalls the labelled pairs. Its head takes a small general change too, if the
gate finds that the change is good for pairs that it has not seen.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from connective.errors import TsunagiError
from connective.inference.encoders.base import OnProgress
from connective.inference.predictor import Predictor
from connective.inference.scorer import Scorer
from connective.inference.versions.notes import Retrained
from connective.inference.versions.registry import Registry
from connective.inference.versions.version import Version
from connective.inventories.inventory import shipped_inventory
from db.labels.history import LabelEvent
from db.labels.label import votes_of
from db.schema import timestamp
from pretrain.retrain.gate import changed_answers, gated_head, learner_for
from pretrain.retrain.remembering import Lessons, count_corrections, memory_of
from pretrain.retrain.training_labels import labels_digest
from pretrain.retrain.verdict import Corrections, GateVerdict
from pretrain.training.loop import OnStep


def retrain(
    live: Predictor,
    events: Sequence[LabelEvent],
    on_progress: OnProgress | None = None,
    on_step: OnStep | None = None,
    withdrawn: Collection[str] = (),
    replaced: Version | None = None,
) -> tuple[Version, GateVerdict, Corrections]:
    """The version recalls every label. Its head and the gate never see the `test` split.

    `withdrawn` are the keys of pairs whose label was taken back. No imported one stands in for it.
    `replaced` is the user's version, where the labels are moved from it to another model.
    """
    used = {word for e in events if e.label for vote in votes_of(e.label) for word in vote.words}
    known = live.scorer().inventory
    newer = [c for c in shipped_inventory() if c.word in used and c.word not in known]
    root = live.scorer_from(live.version.root or live.version.head, newer)
    learner = learner_for(root)
    root = replace(root, inventory=learner.inventory_after(root.inventory, []))
    if used and used.isdisjoint(root.head.words):
        raise TsunagiError(
            f"{live.name} has no answer for any of the labels' words.",
            f"{live.name} は、どのラベルの語も扱えません。",
        )
    lessons = Lessons.of(events, root.head.words, live, on_progress)

    is_learnable = lessons.is_encoded & ~lessons.is_test
    learnable = lessons.encoded[is_learnable[lessons.is_encoded]]
    candidate, verdict = gated_head(root, learnable, live.probe_vectors, on_step)
    was_fitted = _fitted_by(live.version, lessons)
    if candidate:
        learned = [lessons.labels[row] for row in is_learnable.nonzero()[:, 0].tolist()]
        inventory = learner.inventory_after(root.inventory, learned)
        general, fitted = replace(candidate, inventory=inventory), is_learnable
    elif was_fitted is None or _is_outdated(live.scorer(), root):
        general, fitted = root, torch.zeros_like(is_learnable)
    else:
        general, fitted = live.scorer(newer), was_fitted

    scores = verdict.scores | changed_answers(live.scorer(), general, live.probe_vectors)
    scores |= {"labels": float(len(lessons.labels)), "reset": float(was_fitted is None)}
    registry = Registry(live.settings)
    # A head that is carried over brings along what it was trained on, and so does a tuned encoder.
    carries_over = not (candidate or was_fitted is None) or live.version.spec.bundled
    notes = Retrained(
        parent=live.name,
        root=registry.root_of(live.name),
        created_at=timestamp(),
        passed=verdict.passed,
        scores=scores,
        labels_digest=labels_digest(events, root.inventory.definition),
        thresholds=live.version.notes.thresholds,
        unrecorded_training=registry.unrecorded_training(live.name) if carries_over else ("", ""),
    )
    plain = _before_any_label(live, root)
    earlier = [replaced, live.version] if replaced else [live.version]
    version = replace(
        plain,
        inventory=general.inventory,
        head=general.head,
        root=root.head,
        notes=notes,
        fit=live.version.fit,
        links=live.version.links,
        memory=memory_of(lessons, general, fitted, earlier, withdrawn),
    )
    corrections = count_corrections(live, plain, version, lessons)
    return version, replace(verdict, scores=scores), corrections


def _is_outdated(live: Scorer, root: Scorer) -> bool:
    """A head that reads no links gives way to one that does, even if that has learned nothing."""
    return len(live.head.centre) < len(root.head.centre)


def _before_any_label(live: Predictor, root: Scorer) -> Version:
    version = live.version
    training = version.training if version.root else version.all_training
    bare = Version(live.encoder.spec, root.inventory, adapter=version.adapter, training=training)
    return live.scheme.version_of(root, bare)


def _fitted_by(version: Version, lessons: Lessons) -> Tensor | None:
    """[labels]: those that the version's head learned from.

    None if one has since been changed or removed, since the head must then forget it.
    """
    fitted, memory = torch.zeros(len(lessons.labels), dtype=torch.bool), version.memory
    if version.root is not None and version.notes.holds_purged:
        return None
    if memory is None or version.root is None:
        return fitted
    for row, label in enumerate(lessons.labels):
        if (then := memory.rows.get(label.pair.key)) is not None and memory.fitted[then]:
            fitted[row] = bool(memory.targets[then].argmax() == lessons.targets[row].argmax())
    return fitted if fitted.sum() == memory.fitted.sum() else None
