"""What a shipped model is built from: pairs to train on, pairs to choose by, and frequencies.

Only the permanent `train` split is trained on. `dev` chooses settings and fits the calibration,
and `test` is never read, so it is fair ground for simulations.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from connective.errors import TsunagiError
from connective.formats.documents.reading import read_documents
from connective.inventories.inventory import NO_CONNECTIVE, Inventory, shipped_inventory
from connective.pairs.mining import MiningRules, cap_by_connective, mine
from connective.pairs.pair import Pair, listed_words, read_pairs
from db.labels.label import Label
from pretrain.building.selection import Quota, fill, in_hash_order, in_proportion
from pretrain.electra.own_text import pairs_in

_FROM_PAIRS = Quota(paper=400, other=160, dated=8)
_WITH_MINED = Quota(paper=300, other=120, dated=8, none=500)
_HELD_OUT = Quota(paper=45, other=8, dated=0)
_NATURAL_PAIRS = 1600
_OWN_MINED_EACH = 2000
_OWN_PAIRS_TO_A_PLAIN_ONE = 10
_KNOWN_WORTH = 300  # pairs
_NO_CONNECTIVE_SHARE = 0.01
_RULES = MiningRules(across_paragraphs=True, no_connective=_NO_CONNECTIVE_SHARE)


@dataclass(frozen=True)
class TrainingData:
    train: list[Pair]
    spare: list[Pair]  # of the same split, beyond the quotas
    even: list[Pair]  # held out, with the connectives about equally common
    natural: list[Pair]  # held out, with the paper's 21 as common as they are in today's text
    frequency: dict[str, float]  # in today's text
    dated: Collection[str]  # the sources that are not today's text
    inventory: Inventory = field(default_factory=shipped_inventory)
    everyday: list[Label] = field(default_factory=list)  # with the other words that fit
    assumed: dict[str, float] = field(default_factory=dict)  # added to a word's pairs; else 1

    def log_prior(self, pairs: Sequence[Pair], words: Sequence[str]) -> Tensor:
        """[pairs, words]: how often each word is the label among training pairs of the same era.

        Given as an offset, it keeps a model from learning that old text means an old word.
        """
        counts = Counter((pair.source in self.dated, pair.connective) for pair in self.train)
        by_era = torch.tensor([[counts[era, word] for word in words] for era in (False, True)])
        by_era = by_era + torch.tensor([self.assumed.get(word, 1.0) for word in words])
        return by_era.log().log_softmax(1)[[int(pair.source in self.dated) for pair in pairs]]

    def for_teacher(self, size: int) -> list[Pair]:
        """Pairs that no model was trained on, as far as each connective has them."""
        pairs = in_proportion(self.train, [*self.spare, *self.train], size, self.dated)
        if not pairs:
            raise TsunagiError(f"--taught {size} leaves no pair for any connective.")
        return pairs


def gather(
    files: Sequence[Path],
    corpus: Sequence[Path] = (),
    dated: Collection[str] = (),
    scale: float = 1.0,
    everyday: Sequence[Path] = (),
) -> TrainingData:
    """Fill the quotas from `files` of pairs, then top up the rare words by mining `corpus`."""
    inventory = shipped_inventory()
    read = (pair for file in files for pair in read_pairs(file, labelled=True))
    given = [pair for pair in read if pair.connective in inventory and pair.split != "test"]
    found = mine(read_documents(corpus), inventory, inventory, _RULES)
    mined = [pair for pair in found if pair.split != "test"]

    def top_up(chosen: list[Pair], scale: float) -> list[Pair]:
        for quota, pool in (_FROM_PAIRS, given), (_WITH_MINED, mined):
            chosen = fill(
                quota.times(scale), (p for p in pool if p.split == "train"), dated, chosen
            )
        return chosen

    train = top_up([], scale)
    spare = top_up(train, 2 * scale)[len(train) :]
    seen = {pair.key for pair in train}
    held = [p for p in given if p.split == "dev" and p.source not in dated and p.key not in seen]
    natural = in_hash_order(p for p in held if inventory[str(p.connective)].group)
    if not train or not natural:
        raise TsunagiError("There are too few pairs, or documents, to hold some out.")
    even = fill(_HELD_OUT, held, dated)
    held_keys = {pair.key for pair in held}
    return TrainingData(
        train,
        [pair for pair in spare if pair.key not in held_keys],
        even,
        natural[:_NATURAL_PAIRS],
        _frequency(given, mined, dated),
        dated,
        everyday=[label for file in everyday for label in _everyday_labels(file, inventory)],
    )


def _everyday_labels(file: Path, inventory: Inventory) -> Iterator[Label]:
    for pair in read_pairs(file, labelled=True):
        if pair.split == "train":
            also_fits = listed_words(pair.extra.get("also_fits"))
            yield Label(pair, str(pair.connective), also_fits).checked(inventory)


def from_own_text(
    corpus: Sequence[Path],
    labelled: Sequence[Pair],
    held_keys: set[str],
    inventory: Inventory,
    known: dict[str, float],
) -> TrainingData:
    """A user's labels and the pairs in their text, over the words of `known` frequency.

    No labelled pair is mined. `spare` has joints without a connective.
    """
    keys = held_keys | {pair.key for pair in labelled}
    counts = Counter(pair.connective for pair in labelled)

    def mined() -> Iterator[Pair]:
        for pair in pairs_in(corpus, inventory, plain=True):
            if pair.key not in keys and (pair.connective in known or is_plain(pair)):
                counts[pair.connective] += 1
                yield pair

    def is_plain(pair: Pair) -> bool:
        return pair.connective == NO_CONNECTIVE

    kept = cap_by_connective(mined(), _OWN_MINED_EACH)
    plain = in_hash_order(filter(is_plain, kept))
    train = [*labelled, *(pair for pair in kept if not is_plain(pair))]
    as_labels = len(train) // _OWN_PAIRS_TO_A_PLAIN_ONE if NO_CONNECTIVE in known else 0
    # A short text says little about frequencies, so those that are known count as further pairs.
    scale = _KNOWN_WORTH / sum(count for word, count in known.items() if word != NO_CONNECTIVE)
    assumed = {word: count * scale for word, count in known.items()}
    return TrainingData(
        [*train, *plain[:as_labels]],
        plain[as_labels:],
        [],
        [],  # capped pairs don't show real frequencies, so there are none to calibrate on
        {word: counts[word] + assumed[word] for word in known},
        (),
        inventory,
        assumed=assumed | {NO_CONNECTIVE: _KNOWN_WORTH / _OWN_PAIRS_TO_A_PLAIN_ONE},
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
