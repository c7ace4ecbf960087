"""Give a version the memory of its labels, and count the corrections that then lead."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from connective.inference.predictor import Predictor
from connective.inference.versions.memory import Memory
from connective.inference.versions.version import Version
from db.labels.history import LabelEvent
from db.labels.label import Label, TiedLabel
from pretrain.retrain.encoded_labels import EncodedLabels
from pretrain.retrain.verdict import Corrections

_ANSWERED_TOGETHER = 2000


def with_memory(
    version: Version,
    labelled: Sequence[tuple[LabelEvent, Label]],
    encoded: EncodedLabels,
    fitted: Tensor,
) -> Version:
    """`fitted` marks the labels that the head learned from. The test split is left out."""
    assert version.head is not None
    rows = [row for row, (event, _) in enumerate(labelled) if event.split != "test"]
    if not rows:
        return replace(version, memory=None)
    pairs, kept = [labelled[row][1].pair for row in rows], encoded[torch.tensor(rows)]
    standardised = version.head.standardise(kept.vectors)
    return replace(version, memory=Memory.of(pairs, standardised, kept.targets, fitted[rows]))


def count_corrections(
    before: Predictor,
    after: Predictor,
    labelled: Sequence[tuple[LabelEvent, Label]],
    vectors: Tensor,
) -> Corrections:
    """By the answers that a user gets with no flag."""

    def not_leading(predictor: Predictor, rows: list[int]) -> list[int]:
        missed = []
        for start in range(0, len(rows), _ANSWERED_TOGETHER):
            chunk = rows[start : start + _ANSWERED_TOGETHER]
            answers = predictor.answer([labelled[row][1].pair for row in chunk], vectors[chunk])
            for row, answer in zip(chunk, answers, strict=True):
                if answer.bar_of(labelled[row][1].connective) != next(iter(answer.bars)):
                    missed.append(row)
        return missed

    words = [
        row
        for row, (_, label) in enumerate(labelled)
        if label.connective in after.version.inventory and not isinstance(label, TiedLabel)
    ]
    corrected = not_leading(before, words)
    missed = [labelled[row][0] for row in not_leading(after, corrected)]
    in_test = sum(event.split == "test" for event in missed)
    return Corrections(len(corrected), [event.pair_id for event in missed], in_test)
