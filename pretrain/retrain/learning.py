"""Learn from the stored labels, with the encoder left as it is.

A new version always recalls the labelled pairs. Its head takes a small general change too, if the
gate finds that the change is good for pairs that it has not seen.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import torch
from torch import Tensor

from connective.errors import TsunagiError
from connective.inference.encoders.base import OnProgress
from connective.inference.label_scorer import Verbalizer
from connective.inference.predictor import Predictor
from connective.inference.scorer import Scorer
from connective.inference.versions.registry import Registry
from connective.inference.versions.version import Version
from connective.inventories.inventory import Inventory, shipped_inventory
from connective.japanese.register import registers_against
from db.labels.history import LabelEvent
from db.labels.label import Label, votes_of
from db.schema import timestamp
from pretrain.retrain.gate import changed_answers, gated_head
from pretrain.retrain.remembering import Lessons, count_corrections, memory_of
from pretrain.retrain.training_labels import labels_digest
from pretrain.retrain.verdict import Corrections, Verdict
from pretrain.training.loop import OnStep

_LABELS_TO_OVERRULE = 3  # a word's register


def retrain(
    live: Predictor,
    events: Sequence[LabelEvent],
    on_progress: OnProgress | None = None,
    on_step: OnStep | None = None,
    withdrawn: Collection[str] = (),
) -> tuple[Version, Verdict, Corrections]:
    """The version recalls every label. Its head and the gate never see the `test` split.

    `withdrawn` are the keys of pairs whose label was taken back. No imported one stands in for it.
    """
    used = {word for e in events if e.label for vote in votes_of(e.label) for word in vote.words}
    known = live.scorer().inventory
    newer = [c for c in shipped_inventory() if c.word in used and c.word not in known]
    root = live.scorer_from(live.version.root or live.version.head, newer)
    if not known.is_label_set:
        root = replace(root, inventory=_with_registers(root.inventory, []))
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
        general, fitted = candidate, is_learnable
        if not known.is_label_set:
            learned = [lessons.labels[row] for row in fitted.nonzero()[:, 0].tolist()]
            general = replace(general, inventory=_with_registers(root.inventory, learned))
    elif was_fitted is None:
        general, fitted = root, torch.zeros_like(is_learnable)
    else:
        general, fitted = live.scorer(newer), was_fitted

    scores = verdict.scores | changed_answers(live.scorer(), general, live.probe_vectors)
    scores |= {"labels": float(len(lessons.labels)), "reset": float(was_fitted is None)}
    notes = {"parent": live.name, "created_at": timestamp(), "passed": verdict.passed}
    notes |= {"scores": scores, "labels_digest": labels_digest(events)}
    notes |= {key: live.version.notes[key] for key in ["thresholds"] if key in live.version.notes}
    # A head that is carried over brings along what it was trained on, and so does a tuned encoder.
    if not (candidate or was_fitted is None) or live.version.spec.bundled:
        notes["unrecorded_training"] = Registry(live.settings).unrecorded_training(live.name)
    plain = _before_any_label(live, root)
    version = replace(
        plain,
        inventory=general.inventory,
        head=general.head,
        root=root.head,
        notes=notes,
        fit=live.version.fit,
        memory=memory_of(lessons, general, fitted, live.version, withdrawn),
    )
    corrections = count_corrections(live, plain, version, lessons)
    return version, replace(verdict, scores=scores), corrections


def _before_any_label(live: Predictor, root: Scorer) -> Version:
    version = live.version
    training = version.training if version.root else version.all_training
    plain = Version(
        live.encoder.spec, root.inventory, root.head, version.adapter, training=training
    )
    if isinstance(root.lexicon, Verbalizer):
        beneath = root.lexicon.source
        return replace(plain, source=replace(plain, inventory=beneath.inventory, head=beneath.head))
    return plain


def _fitted_by(version: Version, lessons: Lessons) -> Tensor | None:
    """[labels]: those that the version's head learned from.

    None if one has since been changed or removed, since the head must then forget it.
    """
    fitted, memory = torch.zeros(len(lessons.labels), dtype=torch.bool), version.memory
    if version.root is not None and version.notes.get("holds_purged"):
        return None
    if memory is None or version.root is None:
        return fitted
    for row, label in enumerate(lessons.labels):
        if (then := memory.rows.get(label.pair.key)) is not None and memory.fitted[then]:
            fitted[row] = bool(memory.targets[then].argmax() == lessons.targets[row].argmax())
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
