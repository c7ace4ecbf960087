"""Labels as the soft targets that a head is trained on."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from db.labels.label import Label, votes_of

_ALSO_FITS = 0.25  # beside 1 for the best choice


def targets_of(labels: Sequence[Label], words: list[str], also_fits: float = _ALSO_FITS) -> Tensor:
    column = {word: index for index, word in enumerate(words)}
    targets = np.zeros((len(labels), len(words)), np.float32)
    for row, label in zip(targets, labels, strict=True):
        for vote in votes_of(label):
            weights = dict.fromkeys(vote.also_fits, also_fits) | {vote.connective: 1.0}
            known = {column[word]: weight for word, weight in weights.items() if word in column}
            row[list(known)] += np.array(list(known.values())) / sum(known.values())
    return torch.from_numpy(targets / targets.sum(1, keepdims=True))
