"""Everything after the encoder: from vectors to scores, and from scores to probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import torch
from torch import Tensor

from connective.errors import TsunagiError
from connective.inference.head import Head
from connective.inventories.asking import Prior
from connective.inventories.inventory import NO_CONNECTIVE, Inventory
from connective.inventories.usage import ruled_out_by
from connective.japanese.register import registers_against
from connective.pairs.pair import Pair

# The power to which each prior raises a word's frequency.
POWERS: dict[Prior, float] = {"tempered": 0.5, "balanced": 0.0, "natural": 1.0}
_RULED_OUT = -9.0  # in nats: never on top, yet still ranked for a writer who put one


class Opinion(Protocol):
    """What a head adds to: a `Lexicon` or, for a label set, a `Verbalizer`."""

    is_one_token: Tensor

    def scores(self, vectors: Tensor) -> Tensor: ...


@dataclass(frozen=True)
class Scorer:
    """A head with the candidates that it covers."""

    inventory: Inventory
    head: Head
    lexicon: Opinion

    def scores(self, vectors: Tensor) -> Tensor:
        """[pairs, the head's words]"""
        return self.head.scores(vectors, self.lexicon.scores(vectors))

    def answers(self, vectors: Tensor) -> Tensor:
        """[pairs, the head's words]: probabilities under no prior."""
        return self.scores(vectors).softmax(1)

    @cached_property
    def relations(self) -> Tensor:
        """[the head's words, relations]. "No connective" has a row of zeros."""
        known = self.inventory
        of_words = [known.group_of(word) if word in known else None for word in self.head.words]
        return torch.tensor([[float(of == each) for each in known.groups] for of in of_words])

    def probabilities(
        self, vectors: Tensor, candidates: Inventory, prior: Prior, pairs: Sequence[Pair] = ()
    ) -> Tensor:
        """[pairs, candidates]. Given the `pairs`, the tempered prior keeps to their wording."""
        scores = self.scores(vectors)[:, self.head.indices(candidates.words)]
        return (scores + self.log_prior(candidates, prior, pairs)).softmax(1)

    def log_prior(self, candidates: Inventory, prior: Prior, pairs: Sequence[Pair] = ()) -> Tensor:
        """A word's weight is shared among its spellings as they are used."""
        if prior not in POWERS:
            raise TsunagiError(f"The prior is one of {', '.join(POWERS)}, not {prior!r}.")
        frequency = self.head.frequency[self.head.indices(candidates.words)].double()
        headword = torch.tensor(candidates.headword_indices)
        of_headword = torch.zeros_like(frequency).index_add(0, headword, frequency)[headword]
        log_prior = frequency.log() + (POWERS[prior] - 1) * of_headword.log()
        if pairs and candidates.name == "candidates":  # an exercise often tests just this
            return log_prior + _grammar_offsets(pairs, candidates.words)
        if prior != "tempered" or not pairs:
            return log_prior
        registers = register_offsets(pairs, [c.register for c in candidates])
        return log_prior + registers + _grammar_offsets(pairs, candidates.words)

    def no_connective(self, vectors: Tensor) -> list[float | None]:
        if not (
            NO_CONNECTIVE in self.inventory.special_labels and NO_CONNECTIVE in self.head.words
        ):
            return [None] * len(vectors)
        natural = (self.scores(vectors) + self.head.frequency.log()).softmax(1)
        return list(natural[:, self.head.words.index(NO_CONNECTIVE)].tolist())


def register_offsets(pairs: Sequence[Pair], registers: Sequence[str]) -> Tensor:
    """[pairs, words], for words of these `registers`."""
    return _offsets([registers_against(pair.first, pair.second) for pair in pairs], registers)


def _grammar_offsets(pairs: Sequence[Pair], words: Sequence[str]) -> Tensor:
    """[pairs, words], against those that the second sentence's ending rules out."""
    return _offsets([ruled_out_by(pair.second, pair.first) for pair in pairs], words)


def _offsets(ruled_out: Sequence[frozenset[str]], columns: Sequence[str]) -> Tensor:
    """A row for each pair's set. Few sets differ, so each row is made once."""
    rows = {each: [_RULED_OUT * (column in each) for column in columns] for each in set(ruled_out)}
    return torch.tensor([rows[each] for each in ruled_out])
