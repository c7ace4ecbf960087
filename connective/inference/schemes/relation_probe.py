"""Which discourse relation holds between two clauses, if any: a linear probe on a shipped model.

A link says what relation its clause has, but not to which other clause, and many relations are
not written at all. The probe reads the encoder's vector for that, beside the cues in the wording.
A clause that goes on and one that ends its sentence each have weights of their own.
"""

import re
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from connective.inventories.inventory import Inventory
from connective.japanese.clause_ends import goes_on, link_between
from connective.japanese.links import links
from connective.japanese.opening import find_opening
from connective.japanese.text import normalise
from connective.pairs.pair import Pair, digest

RELATIONS = 7  # those of `discourse_relations`, in its order
CUE_BUCKETS = 2048
_LAST_KANA = re.compile("[ぁ-ゖ]{1,3}(?=[。!?]*$)")


def probe_features(
    encoded: Tensor, pairs: Sequence[Pair], connectives: Inventory
) -> tuple[Tensor, Tensor]:
    """[pairs, features]: the vector and then the hashed cues. And whether each first goes on."""
    cues = torch.zeros(len(pairs), CUE_BUCKETS)
    for row, pair in zip(cues, pairs, strict=True):
        row[[digest(cue) % CUE_BUCKETS for cue in _cues(pair, connectives)]] = 1.0
    return torch.cat([encoded, cues], dim=1), torch.tensor([goes_on(p.first) for p in pairs])


def probe_scores(probe: dict[str, Tensor], features: Tensor, first_goes_on: Tensor) -> Tensor:
    """[pairs, relations]. The probe's weight is [2, relations, features]."""
    of_both = torch.einsum("pf,krf->pkr", features, probe["weight"]) + probe["bias"]
    return of_both[torch.arange(len(features)), first_goes_on.long()]


def _cues(pair: Pair, connectives: Inventory) -> Iterator[str]:
    if link := link_between(pair.first, pair.second):
        yield from ("link", f"link {link}", f"link {links()[link].relation}")
    if opening := find_opening(pair.second, connectives):
        word = connectives[opening.connective]
        yield from ("opening", f"opening {word.headword}", f"opening {word.relation}")
    if goes_on(pair.second):
        yield "second goes on"
    for side, clause in ("first", pair.first), ("second", pair.second):
        for kana in _LAST_KANA.findall(normalise(clause)):
            yield from (f"{side} {kana[start:]}" for start in range(len(kana)))
