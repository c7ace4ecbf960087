"""Each version's own thresholds, so that none is judged by another model's.

Any version can estimate them from its answers on the probes. One that `tsunagi build` has
measured on real text stores better ones. Retrain changes the head that those were measured for, so
they are then moved by as much as the estimate has moved.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from connective.checker.fit.evidence import Evidence
from connective.inference.probes import probe_pairs

if TYPE_CHECKING:
    from connective.inference.predictor import Predictor
    from connective.inference.scorer import Scorer

# The shares of what authors wrote that may be flagged. Most joints are bare, so theirs is lower.
UNLIKELY_RATE = 0.015
MISSING_RATE = 0.0025
_UNTUNED_TEMPERATURE = 1.3  # a language model as it comes is too sure of itself


class Thresholds(NamedTuple):
    unlikely_below: float  # a lift
    missing_above: float  # a want


def thresholds_of(predictor: "Predictor") -> Thresholds:
    root, stored = predictor.version.root, predictor.version.notes.thresholds
    if len(stored) < len(Thresholds._fields):
        return _estimated(predictor, predictor.scorer())._replace(**stored)
    if root is None:
        return Thresholds(**stored)
    now, then = (
        _estimated(predictor, s) for s in (predictor.scorer(), predictor.scorer_from(root))
    )
    moved = zip(Thresholds(**stored), now, then, strict=True)
    return Thresholds(*(measured * (new / old) for measured, new, old in moved))


def _estimated(predictor: "Predictor", scorer: "Scorer") -> Thresholds:
    """From the words that the model itself expects authors to write at the probes.

    The probes' labels alone would not do: they are too few, and clearer than real text. They only
    hold back a model that is sure and wrong.
    """
    evidence, vectors, words = Evidence(scorer), predictor.probe_vectors, scorer.inventory.words
    probabilities = scorer.probabilities(vectors, scorer.inventory, "natural").numpy()
    lifts = evidence.lifts(probabilities)
    first = predictor.version.root or predictor.version.head
    is_tuned = first is not None and bool(first.weight.any())
    expected = probabilities if is_tuned else evidence.softened(probabilities, _UNTUNED_TEMPERATURE)
    labelled = [
        row[words.index(pair.connective)]
        for row, pair in zip(lifts, probe_pairs(), strict=True)
        if pair.connective in words
    ]
    unlikely = min(
        np.quantile(lifts, UNLIKELY_RATE, weights=expected, method="inverted_cdf"),
        np.quantile(labelled or [1.0], UNLIKELY_RATE, method="lower"),
        1.0,
    )
    # A word must be likelier than not, and more wanted than at most joints that clearly take one.
    wants = evidence.wants(probabilities, scorer.no_connective(vectors))
    return Thresholds(float(unlikely), max(0.5, float(np.quantile(wants, 0.9))))
