"""Give a version the memory of its labels, and count the corrections that then lead."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from connective.inference.encoders.base import OnProgress
from connective.inference.predictor import Predictor
from connective.inference.scorer import Scorer
from connective.inference.versions.memory import Memory
from connective.inference.versions.version import Version
from db.labels.history import LabelEvent
from db.labels.label import Label, TiedLabel
from pretrain.retrain.encoded_labels import EncodedLabels
from pretrain.retrain.training_labels import CHECK_QUESTION, newest_and_rest
from pretrain.retrain.verdict import Corrections
from pretrain.training.targets import targets_of

_ANSWERED_TOGETHER = 2000


@dataclass(frozen=True)
class Lessons:
    """The labels that a version is to recall. Those that were encoded come first."""

    events: list[LabelEvent]
    targets: Tensor  # [labels, words]
    vectors: Tensor  # [those that were encoded, features]
    questions: list[Label]  # left out, or the version would give their answers away
    unknown: int  # left out, since the model has no answer for their word

    @classmethod
    def of(
        cls,
        events: Sequence[LabelEvent],
        words: list[str],
        model: Predictor,
        on_progress: OnProgress | None = None,
        keep_vectors: bool = True,
    ) -> "Lessons":
        questions = [e.label for e in events if e.label and e.split == CHECK_QUESTION]
        others = [event for event in events if event.split != CHECK_QUESTION]
        known = set(words)
        newest, rest = newest_and_rest(
            [event for event in others if event.label and event.label.connective in known]
        )
        labels = [event.label for event in (*newest, *rest) if event.label]
        if on_progress and len(events) > len(newest):
            on_progress(len(events) - len(newest))
        encode = model.vectors.kept if keep_vectors else model.vectors.of
        pairs = [label.pair for label in labels[: len(newest)]]
        vectors = encode(pairs, on_progress) if pairs else model.probe_vectors[:0]
        unknown = len(others) - len(labels)
        return cls([*newest, *rest], targets_of(labels, words), vectors, questions, unknown)

    @cached_property
    def labels(self) -> list[Label]:
        return [event.label for event in self.events if event.label]

    @property
    def encoded(self) -> EncodedLabels:
        return EncodedLabels(self.vectors, self.targets[: len(self.vectors)])

    @property
    def is_encoded(self) -> Tensor:
        return torch.arange(len(self.events)) < len(self.vectors)

    @property
    def is_test(self) -> Tensor:
        return torch.tensor([event.split == "test" for event in self.events], dtype=torch.bool)


def memory_of(
    lessons: Lessons,
    scorer: Scorer,
    fitted: Tensor,
    earlier: Sequence[Version],
    withdrawn: Collection[str] = (),
) -> Memory | None:
    """`fitted` marks the labels that the head learned from.

    Those that were imported with an `earlier` version stay, as this project can't give them again.
    """
    memory = Memory.of(
        [label.pair for label in lessons.labels],
        scorer.head.standardise(lessons.vectors),
        lessons.targets,
        fitted,
        scorer.answers(lessons.vectors),
        lessons.is_test,
    )
    for version in earlier:
        if version.memory and version.head:
            overruled = {*memory.rows, *withdrawn, *(q.pair.key for q in lessons.questions)}
            imported = version.memory.where(version.memory.is_imported).without(overruled)
            if not torch.equal(version.head.centre, scorer.head.centre):  # another encoder's
                imported = imported.without_sketches()
            memory += _over_words(imported, version.head.words, scorer.head.words)
    return memory if memory.rows else None


def _over_words(memory: Memory, own: list[str], words: list[str]) -> Memory:
    own = own[: memory.targets.shape[1]]
    moving = np.array([[one == other for other in words] for one in own], np.float32)
    targets, answers = ((a @ moving).astype(np.float16) for a in (memory.targets, memory.answers))
    return replace(memory, targets=targets, answers=answers)


def count_corrections(
    live: Predictor, plain: Version, version: Version, lessons: Lessons
) -> Corrections:
    """By the answers that a user gets with no flag. `plain` is the version before any label."""
    labels = lessons.labels

    def not_leading(predictor: Predictor, rows: list[int]) -> set[int]:
        missed = set()
        for start in range(0, len(rows), _ANSWERED_TOGETHER):
            chunk = rows[start : start + _ANSWERED_TOGETHER]
            answers = predictor.answer([labels[row].pair for row in chunk], lessons.vectors[chunk])
            for row, answer in zip(chunk, answers, strict=True):
                if answer.bar_of(labels[row].connective) != next(iter(answer.bars)):
                    missed.add(row)
        return missed

    words = [
        row
        for row, label in enumerate(labels[: len(lessons.vectors)])
        if label.connective in version.inventory and not isinstance(label, TiedLabel)
    ]
    corrected = not_leading(live.with_version("", plain), words)
    # A label may agree with the plain model, and correct what earlier labels made of it.
    if live.version.memory:
        corrected |= not_leading(live, [row for row in words if row not in corrected])
    missed = not_leading(live.with_version("", version), sorted(corrected))
    return Corrections(
        len(corrected),
        [lessons.events[row].pair_id for row in sorted(missed)],
        compared=len(words),
        forgotten=len(live.version.recalled_keys - version.recalled_keys),
        imported=int(version.memory.is_imported.sum()) if version.memory else 0,
        not_encoded=len(labels) - len(lessons.vectors),
        questions=len(lessons.questions),
        unknown=lessons.unknown,
    )
