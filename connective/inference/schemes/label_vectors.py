"""A pair's vector under a label set, where the second sentence may keep its connective.

A mask before a written connective can't say what that word does. So the encoder reads the pair
without it, and a code for the word follows the vector, for the verbalizer and the head to read.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from connective.inference.encoders.base import Encoder, OnProgress
from connective.inference.pair_vectors import PairVectors, Reading
from connective.inventories.inventory import Inventory
from connective.japanese.opening import find_opening
from connective.pairs.pair import Pair, digest
from connective.runtime.settings import Settings

CODE_WIDTH = 64


def code_of(headword: str | None) -> Tensor:
    """The bits of its hash as ±1, so that it is the same whatever the inventory. Zeros for none."""
    if headword is None:
        return torch.zeros(CODE_WIDTH)
    bits = digest(headword)
    return torch.tensor([1.0 if bits >> place & 1 else -1.0 for place in range(CODE_WIDTH)])


class LabelVectors(PairVectors):
    def __init__(self, encoder: Encoder, settings: Settings, connectives: Inventory) -> None:
        super().__init__(encoder, settings)
        self._connectives, self._folder = connectives, self._folder.with_suffix(".labels")

    def read(self, pairs: Sequence[Pair], on_progress: OnProgress | None = None) -> Reading:
        bare, codes = [], []
        for pair in pairs:
            opening = find_opening(pair.second, self._connectives)
            bare.append(Pair(pair.first, opening.rest) if opening and opening.rest else pair)
            codes.append(
                code_of(self._connectives[opening.connective].headword if opening else None)
            )
        vectors, were_cut = super().read(bare, on_progress)
        return Reading(torch.cat([vectors, torch.stack(codes)], dim=1), were_cut)
