"""Teach a pretrained model the connectives, from mined pairs and labels, and put it to the gate."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from connective.errors import TsunagiError
from connective.inference.encoders.transformers_encoder import TransformersEncoder
from connective.inference.predictor import Predictor
from connective.inference.versions.version import Version
from connective.pairs import Pair
from db.labels.history import LabelEvent
from db.labels.label import Label, votes_of
from db.schema import timestamp
from pretrain.build.builder import Builder
from pretrain.build.training_data import from_own_text
from pretrain.retrain.encoded_labels import EncodedLabels
from pretrain.retrain.gate import judge_newcomer
from pretrain.retrain.remembering import with_memory
from pretrain.retrain.training_labels import MIN_HELD_OUT, MIN_TRAIN, labels_digest
from pretrain.retrain.verdict import Verdict
from pretrain.training.stages import OnStage, Stage
from pretrain.training.targets import targets_of

_EXAMPLES_SEEN = 8000  # a few labels are gone through more often
_EPOCHS = 3, 20
_MOST_HELD_OUT = 500


def fine_tune(
    model: Path,
    text: Path,
    live: Predictor,
    events: Sequence[LabelEvent],
    work: Path,
    on_stage: OnStage,
) -> tuple[Version, Verdict]:
    """The gate uses the held-out labels or, where there are too few, held-out mined pairs."""
    words, inventory = live.scorer().head.words, live.scorer().inventory
    usable = [(e, e.label) for e in events if e.label and e.label.connective in words]
    training = [
        _as_pair(vote)
        for event, label in usable
        if event.split == "train"
        for vote in votes_of(label)
        if vote.connective in words
    ]
    held = [label for event, label in usable if event.split != "train"]
    on_stage(Stage.MINING, 0, 1)
    data = from_own_text([text], training, {label.pair.key for label in held}, inventory, words)
    if len(held) < MIN_HELD_OUT:
        held = [Label(replace(p, connective=None), str(p.connective)) for p in data.even]
    if len(data.train) < MIN_TRAIN or len(held) < MIN_HELD_OUT:
        raise TsunagiError(
            f"The text and the labels give {len(data.train)} pairs to train on and {len(held)} to "
            f"check; {MIN_TRAIN} and {MIN_HELD_OUT} are needed. Add labels.",
            f"テキストとラベルから得られた文の組は、学習用が{len(data.train)}件、検証用が{len(held)}件です。"
            f"それぞれ{MIN_TRAIN}件と{MIN_HELD_OUT}件必要です。ラベルを増やしてください。",
        )
    epochs = min(max(_EXAMPLES_SEEN // len(data.train), _EPOCHS[0]), _EPOCHS[1])
    version = Builder(data, work, on_stage, live.settings.device).whole(str(model), epochs)

    on_stage(Stage.COMPARING, 0, 1)
    held = held[-_MOST_HELD_OUT:]
    candidate = Predictor("", version, TransformersEncoder(version.spec), live.settings)
    pairs, targets = [label.pair for label in held], targets_of(held, words)
    verdict = judge_newcomer(candidate, live, pairs, targets, training=len(data.train))
    notes = {"created_at": timestamp(), "passed": verdict.passed, "scores": verdict.scores}
    if labels := [label for _, label in usable]:
        vectors = candidate.vectors.of([label.pair for label in labels])
        fitted = torch.tensor([event.split == "train" for event, _ in usable])
        version = with_memory(
            version, usable, EncodedLabels(vectors, targets_of(labels, words)), fitted
        )
    notes["labels_digest"] = labels_digest(events)
    return replace(version, notes=version.notes | notes), verdict


def _as_pair(label: Label) -> Pair:
    return replace(label.pair, connective=label.connective)
