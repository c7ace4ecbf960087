"""How each cue, which is a connective or a link, is shared among a project's own labels."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from connective.inference.scorer import Scorer
from connective.inventories.inventory import NO_CONNECTIVE
from connective.inventories.label_sets import LabelClass, discourse_relations
from connective.japanese.links import links

_CLEAR = 0.8  # of a cue's share, for it to count as one relation's


def shares_of_cues(source: Scorer, link_words: list[str], classes: Sequence[LabelClass]) -> Tensor:
    """[cues, labels]: the connectives of `source`, and then the links."""
    of_connectives = _shares_of_connectives(source, classes)
    by_word = dict(zip(source.head.words, of_connectives, strict=True))
    of_links = torch.stack([_shares_of_link(word, classes, by_word) for word in link_words])
    return torch.cat([of_connectives, of_links])


def _shares_of_connectives(source: Scorer, classes: Sequence[LabelClass]) -> Tensor:
    """[connectives, labels]. One that no label lists follows its spellings, or its relation."""
    words, inventory = source.head.words, source.inventory
    shares = torch.tensor([[float(word in c.connectives) for c in classes] for word in words])
    unclaimed = torch.tensor([float(not (each.connectives or each.links)) for each in classes])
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


def _shares_of_link(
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


class ProbedCues(NamedTuple):
    """The connectives and then the links, between the probe's relations and a project's labels."""

    relation: Tensor  # [cues]: the probe's. It is the null one where the preset leaves doubt.
    shares: Tensor  # [cues, labels]
    is_covered: Tensor  # [cues]: a label lists it or its like, and doesn't just take what is left
    null: int

    @classmethod
    def of(
        cls, source: Scorer, link_words: list[str], classes: Sequence[LabelClass], shares: Tensor
    ) -> "ProbedCues":
        """`shares` are the `shares_of_cues` for these `classes`."""
        probed = discourse_relations()
        of_probe = shares_of_cues(source, link_words, probed.classes)
        null, (share, relation) = probed.words.index(str(probed.null_label)), of_probe.max(1)
        relation = relation.where(share >= _CLEAR, null)
        # なお is akin to ただし, but must not carry "no relation" to a label for adversatives.
        is_weak, cues = relation[:, None] == null, [*source.head.words, *link_words]
        lists = torch.tensor([[w in c.cues for c in classes] for w in cues])
        shares = shares * (~is_weak | (lists & is_weak).any(0))
        is_covered = shares[:, lists.any(0)].any(1)
        return cls(relation, shares / shares.sum(1, keepdim=True).clamp(min=1), is_covered, null)
