"""Scores for a project's own labels, from the connectives that express them (a verbalizer)."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from connective.inference.head import Head
from connective.inference.schemes.label_vectors import CODE_WIDTH, code_of
from connective.inference.scorer import POWERS, Scorer
from connective.inventories.asking import USUAL
from connective.inventories.inventory import NO_CONNECTIVE
from connective.inventories.label_sets import LabelClass, LabelSet

_FLOOR = 0.02  # of the probability, spread evenly, so that no label starts out impossible
_WRITTEN = 12.0  # in nats: a connective that the writer put outweighs any guess


class Verbalizer:
    """It stands where a head's lexicon does: the opinion that training starts from."""

    def __init__(self, source: Scorer, classes: Sequence[LabelClass]) -> None:
        """`source` scores connectives, and covers all that the classes list."""
        self.source, self.is_one_token = source, torch.ones(len(classes), dtype=torch.bool)
        self._shares = _shares(source, classes)
        known = source.inventory
        self._codes = torch.stack(
            [code_of(known[w].headword if w in known else w) for w in source.head.words]
        )
        frequency = source.head.frequency
        is_word = torch.tensor([word != NO_CONNECTIVE for word in source.head.words])
        # Most joints have no connective, which would otherwise outweigh every relation.
        self._log_prior = POWERS[USUAL.prior] * frequency.clamp(max=frequency[is_word].max()).log()

    def scores(self, vectors: Tensor) -> Tensor:
        """[pairs, labels]: log probabilities."""
        is_written = vectors[:, -CODE_WIDTH:] @ self._codes.T == CODE_WIDTH
        scores = self.source.scores(vectors[:, :-CODE_WIDTH]) + _WRITTEN * is_written
        mass = (scores + self._log_prior).softmax(1) @ self._shares
        shares = mass / mass.sum(1, keepdim=True).clamp(min=1e-12)
        return (shares + _FLOOR / shares.shape[1]).log().log_softmax(1)


def _shares(source: Scorer, classes: Sequence[LabelClass]) -> Tensor:
    """[connectives, labels]. One that no label lists follows its spellings, or its relation."""
    words, inventory = source.head.words, source.inventory
    shares = torch.tensor([[float(word in c.connectives) for c in classes] for word in words])
    unclaimed = torch.tensor([float(not each.connectives) for each in classes])
    if not shares.any():
        return torch.ones_like(shares)
    listed = shares / shares.sum(1, keepdim=True).clamp(min=1)
    for kind in "headword", "relation":
        kinds = [getattr(inventory[word], kind) if word in inventory else word for word in words]
        is_alike = torch.tensor([[float(one == other) for other in kinds] for one in kinds])
        shares = torch.where(shares.any(1, keepdim=True), shares, is_alike @ listed)
    is_word = torch.tensor([[word != NO_CONNECTIVE] for word in words])
    shares = torch.where(shares.any(1, keepdim=True), shares, unclaimed * is_word)
    return shares / shares.sum(1, keepdim=True).clamp(min=1e-12)


def _names_now(known: LabelSet, labels: LabelSet) -> dict[str, str]:
    """A renamed label keeps what was learned for it. Of several that were merged, one does."""
    names: dict[str, str] = {}
    for word in known.words:
        if (name := labels.current_name(word)) and name not in (*known.words, *names.values()):
            names[word] = name
    return names


def label_scorer(source: Scorer, labels: LabelSet, known: LabelSet, head: Head | None) -> Scorer:
    """`head` was made for the `known` labels. New ones start from their connectives."""
    names = _names_now(known, labels)
    known = LabelSet(replace(c, word=names.get(c.word, c.word)) for c in known.classes)
    trained = [names.get(word, word) for word in head.words] if head else []
    words = [*trained, *(word for word in labels.words if word not in trained)]
    new, features = len(words) - len(trained), len(source.head.centre) + CODE_WIDTH
    rows = {
        "trust": torch.ones(new),
        "weight": torch.zeros(new, features),
        "bias": torch.zeros(new),
        "frequency": torch.ones(new),
    }
    if head:
        rows = {name: torch.cat([getattr(head, name), more]) for name, more in rows.items()}
    # A trained row keeps the connectives that it was trained beside.
    is_trained = bool(head and head.weight.any())
    classes = {
        c.word: c
        for c in (
            (*labels.classes, *known.classes) if is_trained else (*known.classes, *labels.classes)
        )
    }
    verbalizer = Verbalizer(source, [classes.get(word, LabelClass(word, word)) for word in words])
    # Scaled so that the written connective weighs as much as all the rest of the vector.
    centre = torch.cat([source.head.centre, torch.zeros(CODE_WIDTH)])
    spread = torch.cat(
        [source.head.spread, torch.full((CODE_WIDTH,), (CODE_WIDTH / features) ** 0.5)]
    )
    return Scorer(labels, Head(words, centre=centre, spread=spread, **rows), verbalizer)
