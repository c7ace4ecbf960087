"""What a shipped model is built from: pairs to train on, pairs to choose by, and frequencies.

Only the permanent `train` split is trained on. `dev` chooses settings and fits the calibration,
and `test` is never read, so it is fair ground for simulations.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from connective.documents import read_documents
from connective.errors import TsunagiError
from connective.inventory import NO_CONNECTIVE, shipped_inventory
from connective.mining import MiningRules, mine
from connective.pairs import Pair, read_pairs
from pretrain.selection import Quota, fill, in_hash_order

_FROM_PAIRS = Quota(paper=400, other=90, dated=35)
_WITH_MINED = Quota(paper=300, other=25, dated=8, none=400)
_HELD_OUT = Quota(paper=45, other=8, dated=0)
_NATURAL_PAIRS = 1600
_NO_CONNECTIVE_SHARE = 0.01


@dataclass(frozen=True)
class TrainingData:
    train: list[Pair]
    even: list[Pair]  # held out, with the connectives about equally common
    natural: list[Pair]  # held out, with the paper's 21 as common as they are in today's text
    frequency: dict[str, float]  # in today's text
    dated: Collection[str]  # the sources that are not today's text

    def log_prior(self, pairs: Sequence[Pair], words: Sequence[str]) -> Tensor:
        """[pairs, words]: how often each word is the label among training pairs of the same era.

        Given as an offset, it keeps a model from learning that old text means an old word.
        """
        counts = Counter((pair.source in self.dated, pair.connective) for pair in self.train)
        by_era = torch.tensor(
            [[counts[era, word] + 1.0 for word in words] for era in (False, True)]
        )
        return by_era.log().log_softmax(1)[[int(pair.source in self.dated) for pair in pairs]]


def gather(
    pairs: Path, corpus: Sequence[Path] = (), dated: Collection[str] = (), scale: float = 1.0
) -> TrainingData:
    """Fill the quotas from labelled `pairs`, then top up the rare words by mining `corpus`."""
    inventory = shipped_inventory()
    given = [p for p in read_pairs(pairs, labelled=True) if p.connective in inventory]
    rules = MiningRules(across_paragraphs=True, no_connective=_NO_CONNECTIVE_SHARE)
    mined = list(mine(read_documents(corpus), inventory, inventory, rules))

    train = fill(_FROM_PAIRS.times(scale), (p for p in given if p.split == "train"), dated)
    train = fill(_WITH_MINED.times(scale), (p for p in mined if p.split == "train"), dated, train)
    seen = {pair.key for pair in train}
    held = [p for p in given if p.split == "dev" and p.source not in dated and p.key not in seen]
    natural = in_hash_order(p for p in held if inventory[str(p.connective)].group)
    if not train or not natural:
        raise TsunagiError(f"{pairs.name} has too few pairs, or documents, to hold some out.")
    even = fill(_HELD_OUT, held, dated)
    return TrainingData(
        train, even, natural[:_NATURAL_PAIRS], _frequency(given, mined, dated), dated
    )


def _frequency(given: list[Pair], mined: list[Pair], dated: Collection[str]) -> dict[str, float]:
    """Counts in `given`. Words that it lacks take their mined counts, brought to its scale."""
    in_given, in_mined = (
        Counter(pair.connective for pair in pairs if pair.source not in dated)
        for pairs in (given, mined)
    )
    scale = in_given.total() / max(1, sum(in_mined[word] for word in in_given))
    frequency = {
        word: (in_given[word] or in_mined[word] * scale) + 1 for word in shipped_inventory().words
    }
    if in_mined[NO_CONNECTIVE]:
        frequency[NO_CONNECTIVE] = in_mined[NO_CONNECTIVE] * scale / _NO_CONNECTIVE_SHARE
    return frequency
