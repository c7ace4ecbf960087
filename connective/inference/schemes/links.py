"""The link that joins a pair into one sentence, read from a mask right after the first clause."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from connective.inference.encoders.base import Encoder
from connective.inference.encoders.templates import ModelInput
from connective.inference.head import Head, untuned_head
from connective.inference.lexicon import Lexicon
from connective.inference.pair_vectors import PairVectors
from connective.inference.schemes.scheme import Scheme
from connective.inference.scorer import Scorer
from connective.inference.versions.version import Version
from connective.inventories.asking import Prior
from connective.inventories.inventory import Connective, Inventory
from connective.japanese.links import attach, can_join, links, refused_modality
from connective.japanese.predicates import predicate_of
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings

_CLAUSE_TOKENS = 48  # a link's choice hangs on its own two clauses, and longer ones cost time
# In nats. A link that the second clause's ending refuses is never on top, yet is still ranked.
_REFUSED, _IMPOSSIBLE = -9.0, -30.0


class LinkVectors(PairVectors):
    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        super().__init__(encoder, settings)
        self._folder = self._folder.with_suffix(".links")

    def lay_out(self, pair: Pair) -> ModelInput:
        first = predicate_of(pair.first).neutral
        return self._encoder.layout.lay_out_clauses(first, pair.second, _CLAUSE_TOKENS)


@dataclass(frozen=True)
class LinkScorer(Scorer):
    def log_prior(self, candidates: Inventory, prior: Prior, pairs: Sequence[Pair] = ()) -> Tensor:
        """Under any prior, a link that can't follow the first clause is out."""
        by_frequency = super().log_prior(candidates, prior)
        if not pairs:
            return by_frequency
        offsets = [[_offset(pair, word, prior) for word in candidates.words] for pair in pairs]
        return by_frequency + torch.tensor(offsets)


class LinkScheme(Scheme):
    def __init__(self, version: Version, encoder: Encoder, plain: PairVectors) -> None:
        super().__init__(version, encoder, plain)
        self.vectors = LinkVectors(encoder, plain.settings)

    def scorer(self, current: Inventory, head: Head | None, more: Sequence[Connective]) -> Scorer:
        known = self.version.inventory
        lexicon = link_lexicon(self.encoder, head.words if head else known.words)
        head = head or untuned_head(known.words, lexicon, self.probe_vectors)
        return LinkScorer(known, head, lexicon)


def link_lexicon(encoder: Encoder, words: Sequence[str]) -> Lexicon:
    return Lexicon(encoder, words, _forms_of)


def _offset(pair: Pair, word: str, prior: Prior) -> float:
    if not can_join(pair.first, word):
        return _IMPOSSIBLE
    return _REFUSED if prior == "tempered" and refused_modality(word, pair.second) else 0.0


def _forms_of(word: str) -> list[str]:
    """What may stand at the mask. A model's pieces take in the copula: なので, だったら, ですが."""
    clauses = (attach(f"静か{copula}", word) or "" for copula in ("だ", "です"))
    after_a_noun = (clause.removeprefix("静か") for clause in clauses if clause)
    return list(dict.fromkeys([word, *links()[word].spellings, *after_a_noun]))
