"""Stored labels as tensors, and what they say about how often each connective is wanted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from connective.inventory import NO_CONNECTIVE
from connective.scorer import POWERS, Scorer
from db.label import Label
from pretrain.training_labels import votes_of

_ALSO_FITS = 0.25  # beside 1 for the best choice
_PRIOR_LABELS = 100  # the model's own frequencies count as this many labels


@dataclass(frozen=True)
class Lessons:
    vectors: Tensor  # [labels, features]
    targets: Tensor  # [labels, words], each row summing to 1

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Tensor | slice) -> "Lessons":
        return Lessons(self.vectors[rows], self.targets[rows])


def targets_of(labels: Sequence[Label], words: list[str], also_fits: float = _ALSO_FITS) -> Tensor:
    column = {word: index for index, word in enumerate(words)}
    targets = np.zeros((len(labels), len(words)), np.float32)
    for row, label in zip(targets, labels, strict=True):
        for vote in votes_of(label):
            weights = dict.fromkeys(vote.also_fits, also_fits) | {vote.connective: 1.0}
            known = {column[word]: weight for word, weight in weights.items() if word in column}
            row[list(known)] += np.array(list(known.values())) / sum(known.values())
    return torch.from_numpy(targets / targets.sum(1, keepdims=True))


def scope_of(targets: Tensor, scorer: Scorer) -> Tensor:
    """[words]: those that the labels were chosen among.

    Labels that keep to the paper's 21 are no evidence against the other words, and labels that
    never say "no connective" are none against that.
    """
    words, used = scorer.head.words, targets.sum(0) > 0
    paper = scorer.inventory.select("paper")
    in_paper = torch.tensor([word in paper for word in words])
    is_word = torch.tensor([word != NO_CONNECTIVE for word in words])
    return used | (is_word if (used & is_word & ~in_paper).any() else in_paper)


def logits_in(scores: Tensor, scorer: Scorer, scope: Tensor) -> Tensor:
    """[pairs, words]: `scores` under the prior that users see, over the words of `scope`."""
    return (scores + _tempered(scorer)).where(scope, -torch.inf)


def _tempered(scorer: Scorer) -> Tensor:
    """[words]"""
    of_words = scorer.log_prior(scorer.inventory, "tempered").float()
    of_none = POWERS["tempered"] * scorer.head.frequency.log()
    return of_none.index_copy(0, scorer.head.indices(scorer.inventory.words), of_words)


def kinds_of(scorer: Scorer) -> Tensor:
    """[words, kinds]: each word's group in the paper or, if it has none, its relation."""
    kinds = [
        scorer.inventory[word].group or scorer.inventory[word].relation
        if word in scorer.inventory
        else word
        for word in scorer.head.words
    ]
    return torch.tensor([[float(kind == k) for k in dict.fromkeys(kinds)] for kind in kinds])


def updated_frequency(targets: Tensor, scorer: Scorer, scope: Tensor) -> Tensor:
    """The model's frequencies mixed with the labels'.

    People label joints that want a connective, so the share of those with none stays as it was.
    """
    old = scorer.head.frequency
    changing = scope & torch.tensor([word != NO_CONNECTIVE for word in scorer.head.words])
    total = old[changing].sum()
    counts = targets.sum(0) + _PRIOR_LABELS * old / total
    return torch.where(changing, counts / counts[changing].sum() * total, old)


def log_prior_in(targets: Tensor, scorer: Scorer, scope: Tensor) -> Tensor:
    """[words]: the offset to train with, from the frequencies of `scorer`.

    The mix of groups among the labels is an accident of what was typed, so the offset explains it
    away. A preference within a group is a style, and is left for the head to learn.
    """
    kinds, frequency = kinds_of(scorer), _tempered(scorer).exp() * scope
    labelled = kinds @ (targets.sum(0) @ kinds + 1)
    expected = kinds @ (frequency @ kinds)
    return torch.where(scope, (frequency / expected * labelled).log(), -torch.inf)
