"""Scores for a project's own labels, from the connectives that express them (a verbalizer)."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from connective.inference.head import Head
from connective.inference.schemes.cue_shares import ProbedCues, shares_of_cues
from connective.inference.schemes.label_vectors import CLAUSE_WIDTH, CODE_WIDTH, code_of
from connective.inference.schemes.relation_probe import RELATIONS
from connective.inference.scorer import POWERS, Scorer
from connective.inventories.asking import USUAL
from connective.inventories.inventory import NO_CONNECTIVE
from connective.inventories.label_sets import LabelClass, LabelSet
from connective.japanese.links import links

_FLOOR = 0.02  # of the probability, spread evenly, so that no label starts out impossible
_WRITTEN = 12.0  # in nats: a connective that the writer put outweighs any guess
_LINKED = 0.9  # of the probability goes where a written link says
_UNWRITTEN_LINK = -9.0  # in nats: it counts only where its relation has no connective
_UNRELATED = 2.5  # in nats, for a null label that stands for joints with no connective


class Verbalizer:
    """It stands where a head's lexicon does: the opinion that training starts from."""

    def __init__(self, source: Scorer, classes: Sequence[LabelClass], reads_clauses: bool) -> None:
        """`source` scores connectives, and covers all that the classes list.

        A head from before clauses were read was fitted to scores without them, and keeps those.
        """
        self._reads_clauses = reads_clauses
        self.source, self.is_one_token = source, torch.ones(len(classes), dtype=torch.bool)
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
        shares = shares_of_cues(source, link_words, classes)
        self._shares, self._link_shares = shares.tensor_split([len(source.head.words)])
        self._is_null = torch.tensor([float(each.is_null) for each in classes])
        is_usual = [not c.connectives or NO_CONNECTIVE in c.connectives for c in classes]
        self._is_usual = self._is_null * torch.tensor(is_usual)
        self._cues = ProbedCues.of(source, link_words, classes, shares)

    def scores(self, vectors: Tensor) -> Tensor:
        """[pairs, labels]: log probabilities."""
        encoded, opening, link, relations = vectors.tensor_split(
            [-CODE_WIDTH - CLAUSE_WIDTH, -CLAUSE_WIDTH, -RELATIONS], dim=1
        )
        is_written = opening @ self._codes.T == CODE_WIDTH
        is_linked = link @ self._link_codes.T == CODE_WIDTH
        scores = self.source.scores(encoded) + self._log_prior
        if self._reads_clauses and self._is_usual.any() and relations.any():
            shares = self._by_relation(relations, scores, is_written, is_linked)
        else:
            mass = (scores + _WRITTEN * is_written).softmax(1) @ self._shares
            shares = mass / mass.sum(1, keepdim=True).clamp(min=1e-12)
            if self._reads_clauses:
                shares = self._with_link(shares, is_written.any(1, keepdim=True), is_linked)
        return (shares + _FLOOR / shares.shape[1]).log().log_softmax(1)

    def _by_relation(
        self, relations: Tensor, scores: Tensor, is_written: Tensor, is_linked: Tensor
    ) -> Tensor:
        """The probe shares the probability among its relations, and each passes it to its cues.

        So labels may be finer or coarser than the probe's. A relation that no label covers goes
        to that of a written cue, as 対比 does where しかし is the only adversative that is listed.
        """
        cues, is_cued = self._cues, torch.cat([is_written, is_linked], dim=1)
        unwritten = pad(scores.log_softmax(1), (0, is_linked.shape[1]), value=_UNWRITTEN_LINK)
        weights = unwritten.masked_fill(is_cued, _WRITTEN).exp() + 1e-20
        totals = torch.zeros_like(relations).index_add(1, cues.relation, weights)
        totals[:, cues.null] += math.exp(_UNRELATED)
        of_cues = weights * (relations / totals)[:, cues.relation]
        takers = is_cued & cues.is_covered
        stranded = of_cues * (~cues.is_covered & (cues.relation != cues.null)) * takers.any(1, True)
        of_cues += stranded.sum(1, True) * takers / takers.sum(1, True).clamp(min=1) - stranded
        shares = of_cues @ cues.shares
        return shares + (1 - shares.sum(1, keepdim=True)).clamp(min=0) * self._is_usual

    def _with_link(self, shares: Tensor, opens: Tensor, is_linked: Tensor) -> Tensor:
        """`shares` are a guess, except for a pair that `opens` with a connective."""
        guess = shares + math.expm1(_UNRELATED) * self._is_usual * shares.clamp(min=_FLOOR)
        shares = shares.where(opens, guess / guess.sum(1, keepdim=True).clamp(min=1e-12))
        linked = is_linked.float() @ self._link_shares
        # Clauses whose link and connective disagree are most likely from different sentences.
        agreed = (linked * shares).sum(1, keepdim=True)
        otherwise = self._is_null if self._is_null.any() else (linked + shares) / 2
        cued = torch.where(opens, agreed * linked + (1 - agreed) * otherwise, linked)
        return torch.where(linked.any(1, keepdim=True), shares.lerp(cued, _LINKED), shares)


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
