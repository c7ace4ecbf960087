"""How far annotators agree. A unit is one pair's votes: {annotator: label}."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations

Unit = dict[str, str]


@dataclass(frozen=True)
class Agreement:
    alpha: float | None  # Krippendorff's, for nominal labels; None if all votes are the same
    by_label: dict[str, tuple[int, float | None]]  # its votes, and α for it against all the rest


def agreement(units: Sequence[Unit], kind_of: Callable[[str], str] = str) -> Agreement:
    """From the coincidences of labels within units.

    The krippendorff package gives the same α from an array of units by labels by labels. For 2,000
    pairs and 182 words that took 1.6 GB, where this takes 1 MB.
    """
    votes, matches = Counter[str](), dict[str, float]()
    for labels, times in Counter(tuple(sorted(unit.values())) for unit in units).items():
        for kind, count in Counter(map(kind_of, labels)).items() if len(labels) > 1 else ():
            votes[kind] += times * count
            matches[kind] = matches.get(kind, 0) + times * count * (count - 1) / (len(labels) - 1)
    total = votes.total()

    def alpha(kinds: Sequence[str]) -> float | None:
        observed = sum(votes[kind] - matches[kind] for kind in kinds)
        expected = sum(votes[kind] * (total - votes[kind]) for kind in kinds)
        return 1 - (total - 1) * observed / expected if expected else None

    by_label = {kind: (count, alpha([kind])) for kind, count in votes.most_common()}
    return Agreement(alpha(list(votes)), by_label)


def agreement_with_others(units: Sequence[Unit]) -> dict[str, float]:
    """For each annotator, the share of others' votes on the same pairs that match theirs."""
    met, matched = Counter[str](), Counter[str]()
    for unit in units:
        for one, other in permutations(unit, 2):
            met[one] += 1
            matched[one] += unit[one] == unit[other]
    return {name: matched[name] / met[name] for name in met}
