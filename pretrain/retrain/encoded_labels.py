"""Stored labels as tensors, and what they say about how often each connective is wanted."""

from dataclasses import dataclass

import torch
from torch import Tensor

from connective.inference.scorer import POWERS, Scorer
from connective.inventories.asking import USUAL
from connective.inventories.inventory import NO_CONNECTIVE

_PRIOR_LABELS = 100  # the model's own frequencies count as this many labels
_TUNED_GROUPS_WORTH = 1000


@dataclass(frozen=True)
class EncodedLabels:
    vectors: Tensor  # [labels, features]
    targets: Tensor  # [labels, words], each row summing to 1

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Tensor | slice) -> "EncodedLabels":
        return EncodedLabels(self.vectors[rows], self.targets[rows])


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
    of_words = scorer.log_prior(scorer.inventory, USUAL.prior).float()
    of_none = POWERS[USUAL.prior] * scorer.head.frequency.log()
    return of_none.index_copy(0, scorer.head.indices(scorer.inventory.words), of_words)


def kinds_of(scorer: Scorer, scope: Tensor) -> Tensor:
    """[words, kinds]: each word's relation or, if `scope` is the paper's 21, its group there."""
    words, inventory = scorer.head.words, scorer.inventory
    offered = [inventory[w] for w, on in zip(words, scope, strict=True) if on and w in inventory]
    in_paper = all(connective.group for connective in offered)
    kinds = [
        (in_paper and inventory[word].group) or inventory[word].relation
        if word in inventory
        else word
        for word in words
    ]
    return torch.tensor([[float(kind == k) for k in dict.fromkeys(kinds)] for kind in kinds])


def groups_worth(scorer: Scorer) -> float:
    """How many labels it takes to outweigh what the model knows of the groups."""
    return _TUNED_GROUPS_WORTH if scorer.head.weight.any() else _PRIOR_LABELS


def updated_frequency(targets: Tensor, scorer: Scorer, scope: Tensor) -> Tensor:
    """The model's frequencies mixed with the labels': quickly within a group, and slowly across.

    People label joints that want a connective, so the share of those with none stays as it was.
    """
    old, kinds = scorer.head.frequency, kinds_of(scorer, scope)
    changing = scope & torch.tensor([word != NO_CONNECTIVE for word in scorer.head.words])
    shares, labelled = old * changing / old[changing].sum(), targets.sum(0) * changing
    within = labelled + _PRIOR_LABELS * shares
    across = labelled + groups_worth(scorer) * shares
    mixed = within / (kinds @ (within @ kinds)) * (kinds @ (across @ kinds)) / across.sum()
    return torch.where(changing, mixed * old[changing].sum(), old)


def log_prior_in(targets: Tensor, scorer: Scorer, scope: Tensor) -> Tensor:
    """[words]: the offset to train with, from the frequencies of `scorer`.

    The mix of groups among the labels is an accident of what was typed, so the offset explains it
    away. A preference within a group is a style, and is left for the head to learn.
    """
    kinds, frequency = kinds_of(scorer, scope), _tempered(scorer).exp() * scope
    labelled = kinds @ (targets.sum(0) @ kinds + 1)
    expected = kinds @ (frequency @ kinds)
    return torch.where(scope, (frequency / expected * labelled).log(), -torch.inf)
