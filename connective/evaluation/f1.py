"""Precision, recall and F1. Labels are indices, and a ratio with nothing to count is 0."""

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.intp]
MEASURES = ("precision", "recall", "f1")


def counts_by_label(truth: Labels, answer: Labels, size: int = 0) -> NDArray[np.intp]:
    """[3, labels]: how often each was rightly answered, answered at all, and the truth."""
    size = max(size, truth.max() + 1, answer.max() + 1)
    counted = truth[truth == answer], answer, truth
    return np.stack([np.bincount(labels, minlength=size) for labels in counted])


def measures(counts: NDArray[np.intp]) -> NDArray[np.float64]:
    """The three `MEASURES`, in place of the three counts."""
    hits, answered, true = counts
    return np.stack([hits, hits, 2 * hits]) / np.maximum([answered, true, answered + true], 1)


def intervals(counts: NDArray[np.intp], resampled: NDArray[np.intp]) -> NDArray[np.float64]:
    """[measures, labels, 2]: 95% intervals, from the counts of bootstrap samples on axis 1.

    A measure of 0 or 1 is the same in every sample, so it gets the exact binomial interval.
    """
    found, (hits, answered, true) = measures(counts), counts
    low, high = np.percentile(measures(resampled), [2.5, 97.5], axis=1)
    tries = np.stack([answered, true, answered + true - hits])
    bound = np.where(tries > 0, 0.025 ** (1 / np.maximum(tries, 1)), 0)
    low, high = np.where(found == 1, bound, low), np.where(found == 0, 1 - bound, high)
    return np.stack([low, high], axis=-1)


def averages(truth: Labels, answer: Labels, null: int | None) -> dict[str, float]:
    """Over the labels that occur as the truth or as an answer, without the `null` one."""
    counts = counts_by_label(truth, answer)
    counts = counts[:, counts.any(0) & (np.arange(counts.shape[1]) != null)]
    precision, recall, f1 = measures(counts.sum(1)).tolist()
    macro = float(measures(counts)[2].mean()) if counts.size else 0.0
    return {"micro_f1": f1, "micro_precision": precision, "micro_recall": recall, "macro_f1": macro}


def micro_f1(truth: Labels, answer: Labels, null: int | None) -> float:
    return averages(truth, answer, null)["micro_f1"]
