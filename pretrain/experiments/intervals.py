"""Accuracies with intervals that take in both the luck of a run and the luck of the test set."""

from typing import TypedDict

import numpy as np
from scipy.stats import t


class Accuracy(TypedDict):
    mean: float
    low: float
    high: float


def summarise(scores: np.ndarray) -> Accuracy:
    """The mean of [runs, test examples], or of paired differences, with its 95% interval.

    Resampling three runs would make them look steadier than they are, so this is Student's t on
    the sum of the two variances, with Satterthwaite's degrees of freedom.
    """
    means = [m for m in (scores.mean(1), scores.mean(0)) if len(m) > 1]
    parts = [(float(m.var(ddof=1)) / len(m), len(m) - 1) for m in means]
    mean, margin = float(scores.mean()), 0.0
    if variance := sum(part for part, _ in parts):
        freedom = 1 / sum((part / variance) ** 2 / degrees for part, degrees in parts)
        margin = float(t.ppf(0.975, freedom)) * variance**0.5
    return Accuracy(mean=mean, low=mean - margin, high=mean + margin)
