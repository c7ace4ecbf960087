"""A pair's vector under a label set, where the second sentence may keep its connective.

A mask before a written connective can't say what that word does. So the encoder reads the pair
without it, and a code for the word follows the vector, for the verbalizer and the head to read.
After that come a code for the link that the first clause ends in, and the relation probe's
probabilities, which are zeros for a model that has no probe.

    the encoder's vector | the connective's code | the link's code | relations
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from connective.inference.encoders.base import Encoder, OnProgress
from connective.inference.pair_vectors import PairVectors, Reading
from connective.inference.schemes.relation_probe import RELATIONS, probe_features, probe_scores
from connective.inference.versions.version import Version
from connective.japanese.clause_ends import link_between
from connective.japanese.opening import find_opening
from connective.pairs.pair import Pair, digest
from connective.runtime.settings import Settings

CODE_WIDTH = 64
CLAUSE_WIDTH = CODE_WIDTH + RELATIONS


def code_of(headword: str | None) -> Tensor:
    """The bits of its hash as ±1, so that it is the same whatever the inventory. Zeros for none."""
    if headword is None:
        return torch.zeros(CODE_WIDTH)
    bits = digest(headword)
    return torch.tensor([1.0 if bits >> place & 1 else -1.0 for place in range(CODE_WIDTH)])


class LabelVectors(PairVectors):
    def __init__(self, encoder: Encoder, settings: Settings, source: Version) -> None:
        """`source` is the version for connectives."""
        super().__init__(encoder, settings)
        self._connectives, self._probe = source.inventory, source.relations
        self._folder = self._folder.with_suffix(".labels")

    def read(self, pairs: Sequence[Pair], on_progress: OnProgress | None = None) -> Reading:
        vectors, were_cut = self._read_sentences(pairs, on_progress)
        return Reading(self._with_clauses(vectors, pairs), were_cut)

    def kept(self, pairs: Sequence[Pair], on_progress: OnProgress | None = None) -> Tensor:
        """The clauses are read afresh: they depend on punctuation, and a pair's key may not."""
        return self._with_clauses(super().kept(pairs, on_progress), pairs)

    def _to_keep(self, pairs: Sequence[Pair], on_progress: OnProgress | None) -> Tensor:
        return self._read_sentences(pairs, on_progress).vectors

    def _with_clauses(self, vectors: Tensor, pairs: Sequence[Pair]) -> Tensor:
        codes = torch.stack([code_of(link_between(pair.first, pair.second)) for pair in pairs])
        relations = torch.zeros(len(pairs), RELATIONS)
        if self._probe:
            features = probe_features(vectors[:, :-CODE_WIDTH], pairs, self._connectives)
            relations = probe_scores(self._probe, *features).softmax(1)
        return torch.cat([vectors, codes, relations], dim=1)

    def _read_sentences(self, pairs: Sequence[Pair], on_progress: OnProgress | None) -> Reading:
        bare, codes = [], []
        for pair in pairs:
            opening = find_opening(pair.second, self._connectives)
            bare.append(Pair(pair.first, opening.rest) if opening and opening.rest else pair)
            codes.append(
                code_of(self._connectives[opening.connective].headword if opening else None)
            )
        vectors, were_cut = super().read(bare, on_progress)
        return Reading(torch.cat([vectors, torch.stack(codes)], dim=1), were_cut)
