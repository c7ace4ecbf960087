"""Choose the pairs that a shipped model is built from.

Text is very uneven (しかし is 300 times as common as まずは), and compute is the limit. So each
connective gets a quota, filled from every source in turn, and long pairs come last.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple, dataclass
from itertools import zip_longest
from math import ceil

from connective.inventories.inventory import NO_CONNECTIVE, shipped_inventory
from connective.pairs.pair import Pair

_LONG_PAIR_CHARACTERS = 120


@dataclass(frozen=True)
class Quota:
    """Pairs for each connective."""

    paper: int  # one of the paper's 21, in today's text
    other: int  # any other, in today's text
    dated: int  # any, in dated text
    none: int = 0  # joints without a connective, in today's text

    def times(self, factor: float) -> "Quota":
        return Quota(*(ceil(pairs * factor) for pairs in astuple(self)))

    def of(self, connective: str | None, is_dated: bool) -> int:
        if connective == NO_CONNECTIVE:
            return self.none // 5 if is_dated else self.none
        if is_dated:
            return self.dated
        return self.paper if shipped_inventory()[str(connective)].group else self.other


def in_hash_order(pairs: Iterable[Pair]) -> list[Pair]:
    return sorted(pairs, key=lambda pair: pair.key)


def _is_long(pair: Pair) -> bool:
    return len(pair.first) + len(pair.second) > _LONG_PAIR_CHARACTERS


def fill(
    quota: Quota, pool: Iterable[Pair], dated: Collection[str], chosen: Iterable[Pair] = ()
) -> list[Pair]:
    """`chosen`, topped up from `pool` to the quota. A larger quota only adds to a smaller one's."""
    result = list(chosen)
    keys = {pair.key for pair in result}
    have = Counter((pair.connective, pair.source in dated) for pair in result)
    buckets: dict[tuple[str | None, bool], dict[str, list[Pair]]] = defaultdict(dict)
    for pair in sorted(in_hash_order(pool), key=_is_long):
        buckets[pair.connective, pair.source in dated].setdefault(pair.source, []).append(pair)
    for kind, by_source in buckets.items():
        in_turn = zip_longest(*(by_source[source] for source in sorted(by_source)))
        for pair in (pair for turn in in_turn for pair in turn if pair):
            if have[kind] >= quota.of(*kind):
                break
            if pair.key not in keys:
                keys.add(pair.key)
                have[kind] += 1
                result.append(pair)
    return result


def in_proportion(
    model: Sequence[Pair], pool: Iterable[Pair], size: int, dated: Collection[str]
) -> list[Pair]:
    """About `size` pairs, the first of each kind in `pool`, with labels as common as in `model`."""
    counts = Counter((pair.connective, pair.source in dated) for pair in model)
    wanted = {kind: round(count * size / len(model)) for kind, count in counts.items()}
    result = []
    for pair in pool:
        kind = pair.connective, pair.source in dated
        if wanted.get(kind, 0) > 0:
            wanted[kind] -= 1
            result.append(pair)
    return result
