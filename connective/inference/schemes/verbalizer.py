"""Scores for a project's own labels, from the connectives that express them (a verbalizer)."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from connective.inference.head import Head
from connective.inference.schemes.label_vectors import CLAUSE_WIDTH, CODE_WIDTH, code_of
from connective.inference.scorer import POWERS, Scorer
from connective.inventories.asking import USUAL
from connective.inventories.inventory import NO_CONNECTIVE
from connective.inventories.label_sets import LabelClass, LabelSet
from connective.japanese.links import links

_FLOOR = 0.02  # of the probability, spread evenly, so that no label starts out impossible
_WRITTEN = 12.0  # in nats: a connective that the writer put outweighs any guess
_LINKED = 0.9  # of the probability goes where a written link says
_UNRELATED = 2.5  # in nats, for a null label that stands for joints with no connective


class Verbalizer:
    """It stands where a head's lexicon does: the opinion that training starts from."""

    def __init__(self, source: Scorer, classes: Sequence[LabelClass], reads_clauses: bool) -> None:
        """`source` scores connectives, and covers all that the classes list.

        A head from before clauses were read was fitted to scores without them, and keeps those.
        """
        self._reads_clauses = reads_clauses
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
        link_words = list(dict.fromkeys(link.word for link in links().values()))
        self._link_codes = torch.stack([code_of(word) for word in link_words])
        of_connective = dict(zip(source.head.words, self._shares, strict=True))
        self._link_shares = torch.stack(
            [_link_shares(w, classes, of_connective) for w in link_words]
        )
        self._is_null = torch.tensor([float(each.is_null) for each in classes])
        is_usual = [not c.connectives or NO_CONNECTIVE in c.connectives for c in classes]
        self._is_usual = self._is_null * torch.tensor(is_usual)

    def scores(self, vectors: Tensor) -> Tensor:
        """[pairs, labels]: log probabilities."""
        encoded, opening, clauses = vectors.tensor_split(
            [-CODE_WIDTH - CLAUSE_WIDTH, -CLAUSE_WIDTH], dim=1
        )
        is_written = opening @ self._codes.T == CODE_WIDTH
        scores = self.source.scores(encoded) + _WRITTEN * is_written
        mass = (scores + self._log_prior).softmax(1) @ self._shares
        shares = mass / mass.sum(1, keepdim=True).clamp(min=1e-12)
        if self._reads_clauses:
            shares = self._with_link(
                shares, is_written.any(1, keepdim=True), clauses[:, :CODE_WIDTH]
            )
        return (shares + _FLOOR / shares.shape[1]).log().log_softmax(1)

    def _with_link(self, shares: Tensor, opens: Tensor, code: Tensor) -> Tensor:
        """`shares` are a guess, except for a pair that `opens` with a connective."""
        guess = shares + math.expm1(_UNRELATED) * self._is_usual * shares.clamp(min=_FLOOR)
        shares = shares.where(opens, guess / guess.sum(1, keepdim=True).clamp(min=1e-12))
        linked = (code @ self._link_codes.T == CODE_WIDTH).float() @ self._link_shares
        # Clauses whose link and connective disagree are most likely from different sentences.
        agreed = (linked * shares).sum(1, keepdim=True)
        otherwise = self._is_null if self._is_null.any() else (linked + shares) / 2
        cued = torch.where(opens, agreed * linked + (1 - agreed) * otherwise, linked)
        return torch.where(linked.any(1, keepdim=True), shares.lerp(cued, _LINKED), shares)


def _link_shares(
    word: str, classes: Sequence[LabelClass], of_connective: dict[str, Tensor]
) -> Tensor:
    """[labels]. A link that no label lists follows its connective, or links of its relation."""
    link = links()[word]
    listed = [[links()[each] for each in c.links if each in links()] for c in classes]
    for claims in (
        [link in own for own in listed],
        [link.connective in c.connectives for c in classes],
        [any(each.relation == link.relation for each in own) for own in listed],
    ):
        if any(claims):
            return torch.tensor(claims) / sum(claims)
    return of_connective.get(link.connective, torch.zeros(len(classes)))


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


def label_scorer(
    source: Scorer, labels: LabelSet, known: LabelSet, head: Head | None, is_stored: bool
) -> Scorer:
    """`head` was made for the `known` labels. New ones start from their connectives.

    It `is_stored` if it is the one that a version answers with, and not a start for training.
    """
    names = _names_now(known, labels)
    known = LabelSet(replace(c, word=names.get(c.word, c.word)) for c in known.classes)
    trained = [names.get(word, word) for word in head.words] if head else []
    words = [*trained, *(word for word in labels.words if word not in trained)]
    new, features = len(words) - len(trained), len(source.head.centre) + CODE_WIDTH
    is_trained = bool(head and head.weight.any())
    is_older = bool(head and len(head.centre) == features and (is_trained or is_stored))
    clauses = 0 if is_older else CLAUSE_WIDTH
    rows = {
        "trust": torch.ones(new),
        "weight": torch.zeros(new, features + clauses),
        "bias": torch.zeros(new),
        "frequency": torch.ones(new),
    }
    if head:
        head = replace(head, weight=pad(head.weight, (0, features + clauses - len(head.centre))))
        rows = {name: torch.cat([getattr(head, name), more]) for name, more in rows.items()}
    # A trained row keeps the connectives that it was trained beside.
    classes = {
        c.word: c
        for c in (
            (*labels.classes, *known.classes)
            if is_trained or is_older
            else (*known.classes, *labels.classes)
        )
    }
    verbalizer = Verbalizer(
        source, [classes.get(word, LabelClass(word, word)) for word in words], not is_older
    )
    # Scaled so that the written connective weighs as much as all the rest of the vector.
    centre = torch.cat([source.head.centre, torch.zeros(CODE_WIDTH + clauses)])
    of_code = torch.full((CODE_WIDTH,), (CODE_WIDTH / features) ** 0.5)
    spread = torch.cat([source.head.spread, of_code, torch.ones(clauses)])
    return Scorer(labels, Head(words, centre=centre, spread=spread, **rows), verbalizer)
