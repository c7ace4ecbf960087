"""Plain pairs written for this project (model-labelled), three for each of the paper's words.

They are the neutral text on which an unseen candidate's bias is measured, and the gate's test
that a model still knows the groups. Nothing trains on their labels.
"""

from functools import cache

from connective.data import DATA
from connective.pairs.pair import Pair, read_pairs


@cache
def probe_pairs() -> list[Pair]:
    return list(read_pairs(DATA / "probes.csv", labelled=True))
