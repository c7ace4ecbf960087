"""A trainable change to a head: the output adapter that Retrain and the model builder both fit."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor, nn

from connective.inference.head import Head
from connective.inference.scorer import Scorer
from connective.inventories.inventory import Inventory
from pretrain.training.loop import OnStep, train

_BATCH = 1024
_TRUST_PRIOR_STD = 0.1


class HeadChange(nn.Module):
    """Zero at first, so training starts from what the model already knows.

    A word's change is its own plus those of its headword, its relation and its group in the paper.
    A label for しかし therefore raises the other adversatives a little too, and a rare word borrows
    from the common ones of its relation.
    """

    def __init__(self, start: Scorer, vectors: Tensor, basis: Tensor | None = None) -> None:
        """With a `basis`, [directions, features], the weights change along those alone."""
        super().__init__()
        self.start, self.basis = start, basis
        self.hierarchy = _hierarchy(start.head.words, start.inventory)  # [words, classes]
        self.mean_lexical = start.lexicon.scores(vectors).mean(0)
        classes, features = self.hierarchy.shape[1], len(start.head.centre)
        # Scaled so that a unit of weight moves a score by about one, whatever the model's width.
        self.scale = features**-0.5
        self.weight = nn.Parameter(torch.zeros(classes, features if basis is None else len(basis)))
        self.bias = nn.Parameter(torch.zeros(classes))
        self.trust = nn.Parameter(torch.zeros(2))  # in words of several tokens, and of one

    def forward(self, vectors: Tensor) -> Tensor:
        lexical, head = self.start.lexicon.scores(vectors), self.start.head
        return head.scores(vectors, lexical) + self.added(self.features(vectors), lexical)

    def features(self, vectors: Tensor) -> Tensor:
        standardised = self.start.head.standardise(vectors)
        return standardised if self.basis is None else standardised @ self.basis.T

    def added(self, features: Tensor, lexical: Tensor) -> Tensor:
        """[pairs, words]: what the change adds to the scores."""
        trust, weight, bias = self._by_word()
        return trust * lexical + features @ weight.T + bias

    def _by_word(self) -> tuple[Tensor, Tensor, Tensor]:
        trust = self.trust[self.start.lexicon.is_one_token.long()] * self.start.head.trust
        bias = self.hierarchy @ self.bias - trust * self.mean_lexical
        return trust, (self.hierarchy * self.scale) @ self.weight, bias

    def penalty(self, prior_std: float, bias_prior_std: float = 1.0) -> Tensor:
        """A Gaussian prior on the change, with these standard deviations."""
        parts = self.weight / prior_std, self.bias / bias_prior_std, self.trust / _TRUST_PRIOR_STD
        return torch.stack([part.square().sum() for part in parts]).sum() / 2

    @torch.no_grad()
    def finished(self) -> Head:
        start, (trust, weight, bias) = self.start.head, self._by_word()
        weight = weight if self.basis is None else weight @ self.basis
        return replace(
            start, trust=start.trust + trust, weight=start.weight + weight, bias=start.bias + bias
        )


def _hierarchy(words: list[str], inventory: Inventory) -> Tensor:
    classes: dict[tuple[str, str], int] = {}
    members = []
    for row, word in enumerate(words):
        kinds = {"spelling": word}
        if word in inventory:
            connective = inventory[word]
            kinds |= {"word": connective.headword, "relation": connective.relation}
            kinds |= {"group": connective.group} if connective.group else {}
        members += [(row, classes.setdefault(kind, len(classes))) for kind in kinds.items()]
    hierarchy = torch.zeros(len(words), len(classes))
    hierarchy[tuple(torch.tensor(members).T)] = 1.0
    return hierarchy


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return pair_losses(logits, targets).mean()


def pair_losses(logits: Tensor, targets: Tensor) -> Tensor:
    """Against soft targets. A column at minus infinity is no candidate, and has no target."""
    return -(targets * logits.log_softmax(1).clamp(min=-1e4)).sum(1)


def group_membership(words: list[str], inventory: Inventory) -> Tensor:
    """[words, the paper's groups]. A word outside the paper's 21 has a row of zeros."""
    paper = inventory.select("paper")
    return torch.tensor(
        [
            [float(w in paper and paper.group_of(w) == group) for group in paper.groups]
            for w in words
        ]
    )


def group_cross_entropy(logits: Tensor, targets: Tensor, membership: Tensor) -> Tensor:
    """Among the groups alone. A pair counts by how much of its target lies in any group."""
    return cross_entropy((logits.softmax(1) @ membership + 1e-12).log(), targets @ membership)


def fit_head(
    start: Scorer,
    vectors: Tensor,
    targets: Tensor,
    log_prior: Tensor,
    *,
    prior_std: float,
    steps: int,
    bias_prior_std: float = 1.0,
    on_step: OnStep | None = None,
    restraint: Callable[[Tensor, Tensor], Tensor] | None = None,
) -> Head:
    """Fit on frozen vectors. `targets` and `log_prior` are [pairs, words].

    `log_prior` is how often each word is the label among such pairs. Added to the scores during
    training, it accounts for frequency, and leaves the head to learn only what fits.
    `restraint(scores, rows)` is a further loss on a batch.
    """
    # The best change lies in the span of the pairs' vectors, which for few pairs is far smaller.
    is_few = 4 * len(vectors) < vectors.shape[1]
    basis = torch.linalg.qr(start.head.standardise(vectors).T).Q.T if is_few else None
    change = HeadChange(start, vectors, basis)
    before, lexical = start.scores(vectors), start.lexicon.scores(vectors)
    features = change.features(vectors)
    generator = torch.Generator().manual_seed(0)

    def loss_at(_step: int) -> Tensor:
        batch = torch.randperm(len(vectors), generator=generator)[:_BATCH]
        scores = before[batch] + change.added(features[batch], lexical[batch])
        loss = cross_entropy(scores + log_prior[batch], targets[batch])
        if restraint:
            loss = loss + restraint(scores, batch)
        return loss + change.penalty(prior_std, bias_prior_std) / len(vectors)

    train([{"params": change.parameters(), "lr": 0.03}], loss_at, steps, on_step)
    return change.finished()
