"""From the vector at the mask to a score for each connective.

    score = trust · lexical score + weight · standardised vector + bias

Scores say how well a word fits, with its frequency left out: their softmax is the `balanced`
prior, and adding log frequency gives the `natural` one. "No connective" is one more row.
"""

from dataclasses import dataclass, fields, replace

import torch
from torch import Tensor

from connective.inference.lexicon import Lexicon
from connective.inventories.inventory import NO_CONNECTIVE, Inventory

# The mean of a word's pieces says less than a whole token does, and swings more.
_TRUST_IN_PIECES = 0.5


@dataclass(frozen=True)
class Head:
    words: list[str]
    trust: Tensor  # [words]
    weight: Tensor  # [words, features]
    bias: Tensor  # [words]
    frequency: Tensor  # [words], in any unit
    centre: Tensor  # [features]
    spread: Tensor  # [features]

    def standardise(self, vectors: Tensor) -> Tensor:
        """A head reads the features that there were when it was made. Newer ones come last."""
        return (vectors[..., : len(self.centre)] - self.centre) / self.spread

    def scores(self, vectors: Tensor, lexical: Tensor) -> Tensor:
        return self.trust * lexical + self.standardise(vectors) @ self.weight.T + self.bias

    def at_temperature(self, temperature: float) -> "Head":
        scaled = {name: getattr(self, name) / temperature for name in ("trust", "weight", "bias")}
        return replace(self, words=self.words, **scaled)

    def towards(self, other: "Head", share: float) -> "Head":
        names = "trust", "weight", "bias"
        mixed = {name: getattr(self, name).lerp(getattr(other, name), share) for name in names}
        return replace(self, words=self.words, **mixed)

    def tensors(self) -> dict[str, Tensor]:
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def indices(self, words: list[str]) -> Tensor:
        position = {word: index for index, word in enumerate(self.words)}
        return torch.tensor([position[word] for word in words])


def untuned_head(words: list[str], lexicon: Lexicon, reference: Tensor) -> Head:
    """A head that has seen no label, from the vectors of some `reference` pairs.

    Its bias gives every word the same mean probability on them, whatever its length. For a word
    of one token the frequency undoes exactly that, so `natural` is the model's own probability.
    """
    trust = torch.where(lexicon.is_one_token, 1.0, _TRUST_IN_PIECES)
    bias = _level(trust * lexicon.scores(reference), torch.ones(len(words), dtype=torch.bool))
    frequency = (bias.min() - bias).exp()
    if lexicon.is_one_token.any():
        frequency = frequency.where(lexicon.is_one_token, frequency[lexicon.is_one_token].median())
    else:
        frequency = torch.ones(len(words))
    centre = reference.mean(0)
    # A few dimensions of a transformer's state are huge; a floor keeps the still ones quiet too.
    spread = reference.std(0).clamp(min=float(reference.std(0).median()) + 1e-6)
    weight = torch.zeros(len(words), len(centre))
    return Head(words, trust, weight, bias, frequency, centre, spread)


def with_words(
    head: Head, added: list[str], inventory: Inventory, lexicon: Lexicon, reference: Tensor
) -> Head:
    """`head` with rows for words that it never saw. `lexicon` covers its words, then `added`.

    Each starts as the mean of its relation's words, and is levelled like an untuned one.
    """
    known = [word for word in head.words if word != NO_CONNECTIVE]
    weights = []
    for word in added:
        similar = [
            other for other in known if inventory[other].relation == inventory[word].relation
        ]
        weights.append(head.weight[head.indices(similar or known)].mean(0))
    is_new = torch.arange(len(head.words) + len(added)) >= len(head.words)
    trust = torch.where(lexicon.is_one_token[is_new], 1.0, _TRUST_IN_PIECES) * head.trust.max()
    typical = head.frequency[head.indices(known)].median()
    grown = replace(
        head,
        words=[*head.words, *added],
        trust=torch.cat([head.trust, trust]),
        weight=torch.cat([head.weight, torch.stack(weights)]),
        bias=torch.cat([head.bias, torch.zeros(len(added))]),
        frequency=torch.cat([head.frequency, typical.expand(len(added))]),
    )
    scores = grown.scores(reference, lexicon.scores(reference))
    return replace(grown, bias=grown.bias + _level(scores, is_new))


def _level(scores: Tensor, free: Tensor) -> Tensor:
    """The bias that gives each `free` column an even share of the mean probability."""
    bias = torch.zeros(scores.shape[1])
    for _ in range(100):
        share = (scores + bias).log_softmax(1).logsumexp(0).log_softmax(0)
        bias -= free * (share + torch.tensor(len(bias)).log())
    return bias
