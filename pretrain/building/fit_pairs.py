"""The pairs on which a model learns whether a word fits, and those that set its thresholds."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from connective.checker.fit.judgement import could_take_one
from connective.formats.documents.reading import Document, read_documents
from connective.inventories.inventory import NO_CONNECTIVE, Inventory, shipped_inventory
from connective.pairs.mining import MiningRules, mine
from connective.pairs.pair import Pair, Split, read_pairs
from pretrain.building.selection import Quota, fill, in_hash_order

_TO_LEARN_FROM = Quota(paper=50, other=18, dated=0)
_SHORT_PAIR_CHARACTERS = 90  # each costs two passes
_LEARNED_PAIRS = 1000  # half as many do nearly as well
_EVEN = Quota(paper=45, other=8, dated=0)
_NATURAL_PAIRS = 1500
_BARE = Quota(paper=0, other=0, dated=0, none=700)
_FEWEST = 200  # of any kind: with fewer, a threshold would rest on one or two pairs


class FitPairs(NamedTuple):
    train: list[tuple[Pair, Pair]]  # as written, and with a wrong word
    held_out: list[Pair]  # some with the words equally common, and some as they come
    bare: list[Pair]  # held out, and left without a connective by their authors

    @property
    def shortage(self) -> str | None:
        if len(self.held_out) >= _FEWEST:
            return None
        return f"measuring them takes {_FEWEST} held-out pairs, and there are {len(self.held_out)}."


def gather_fit_pairs(
    files: Sequence[Path], corpus: Sequence[Path], dated: Collection[str], inventory: Inventory
) -> FitPairs:
    """`train` and `bare` are empty where there are too few to go by."""
    splits: dict[Split, list[Pair]] = defaultdict(list)
    for pair in (pair for file in files for pair in read_pairs(file, labelled=True)):
        if pair.connective in inventory and pair.source not in dated:
            splits[pair.split].append(pair)
    short = (p for p in splits["train"] if len(p.first + p.second) <= _SHORT_PAIR_CHARACTERS)
    train = list(islice(exchanged(fill(_TO_LEARN_FROM, short, ())), _LEARNED_PAIRS))

    seen = {(pair.first, pair.second) for pair in splits["train"]}
    dev = [p for p in splits["dev"] if (p.first, p.second) not in seen]
    natural = in_hash_order(p for p in dev if inventory[str(p.connective)].group)[:_NATURAL_PAIRS]
    held = {pair.key: pair for pair in fill(_EVEN, dev, ()) + natural}

    rules = MiningRules(across_paragraphs=True, no_connective=0.1)
    mined = mine(modern_documents(corpus, dated, "dev"), inventory, Inventory([]), rules)
    bare = (
        p for p in mined if p.connective == NO_CONNECTIVE and could_take_one(p.second, inventory)
    )
    kept = fill(_BARE, bare, ())
    return FitPairs(
        train if len(train) >= _FEWEST else [],
        list(held.values()),
        kept if len(kept) >= _FEWEST else [],
    )


def modern_documents(
    corpus: Sequence[Path], dated: Collection[str], split: Split
) -> Iterator[Document]:
    for document in read_documents(corpus):
        is_in_split = Pair("", "", extra={"document": document.name}).split == split
        if is_in_split and document.source not in dated:
            yield document


def is_swap(own: str, other: str) -> bool:
    """Whether `other` is wrong where `own` is right: it shares neither relation nor group."""
    first, second = shipped_inventory()[own], shipped_inventory()[other]
    return first.relation != second.relation and not (first.group and first.group == second.group)


def exchanged(pairs: Iterable[Pair]) -> Iterator[tuple[Pair, Pair]]:
    """Pairs as written and with a wrong word, which two pairs of one source take from each other.

    Every word is then wrong exactly as often as it is right, in each kind of text, so nothing can
    be learned from the word alone. A pair that finds no partner is left out.
    """
    waiting: dict[str, list[Pair]] = defaultdict(list)
    shuffled = list(pairs)
    random.Random(0).shuffle(shuffled)
    for pair in shuffled:
        others = waiting[pair.source]
        partner = next(
            (p for p in others if is_swap(str(pair.connective), str(p.connective))), None
        )
        if partner is None:
            others.append(pair)
            continue
        others.remove(partner)
        yield pair, replace(pair, connective=partner.connective)
        yield partner, replace(partner, connective=pair.connective)
