"""Two models on the same pairs: which is better, and whether chance could explain it."""

from collections import Counter
from collections.abc import Sequence
from math import exp, lgamma, log

import numpy as np
from numpy.typing import NDArray

from connective.errors import Message
from connective.evaluation.f1 import micro_f1
from connective.evaluation.figures import Evaluation
from connective.formats.tables.rows import Row

_DECIDING = "lenient_accuracy"  # which is the accuracy, where no pair has `also_fits`
_SHUFFLES = 2000
_LEVEL = 0.05
_WORDS_ON_AN_AXIS = 20


def report_of(results: Sequence[Evaluation]) -> Row:
    """As `tsunagi evaluate --json` prints it. A second model's figures are under `against`."""
    report = results[0].as_row() | {"confusion_axis": _shared_axis(results)}
    if len(results) == 2:
        comparison = _compare(*results)
        comparison["verdict"] = _verdict(comparison)._asdict()
        report |= {"against": results[1].as_row(), "comparison": comparison}
    return report


def on_shared_pairs(results: Sequence[Evaluation]) -> list[Evaluation]:
    """One model may know a label that another doesn't."""
    shared = set.intersection(*(set(result.positions) for result in results))
    return [result.restricted_to(shared) for result in results]


def _compare(first: Evaluation, second: Evaluation) -> Row:
    """Each difference is the first's figure less the second's, on the same resampled pairs."""
    ours, theirs = first.figures(), second.figures()
    differences = {name: ours[name] - theirs[name] for name in ours}
    intervals = {
        name: np.percentile(first.resampled[name] - second.resampled[name], [2.5, 97.5]).tolist()
        for name in ours
    }
    only_first = int((first.is_accepted & ~second.is_accepted).sum())
    only_second = int((second.is_accepted & ~first.is_accepted).sum())
    if first.null is None:
        figure = _DECIDING if first.with_also_fits else "accuracy"
        p_value = _mcnemar(only_first, only_second)
    else:
        figure, p_value = "micro_f1", _randomisation(first, second)
    (low, high), lead = intervals[figure], differences[figure]
    return {
        "figure": figure,
        "winner": (first if lead > 0 else second).model if lead else None,
        "differences": differences,
        "intervals": intervals,
        "only_first_right": only_first,
        "only_second_right": only_second,
        "p_value": p_value,
        # On a handful of pairs the bootstrap's interval is too narrow, and the exact test isn't.
        "significant": not low <= 0 <= high and p_value < _LEVEL,
    }


def _mcnemar(one: int, other: int) -> float:
    """The exact two-sided p: how often a fair coin splits the disagreements this unevenly."""
    n = one + other
    ways = (lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) for k in range(min(one, other) + 1))
    return min(1.0, 2 * sum(exp(way - n * log(2)) for way in ways))


def _randomisation(first: Evaluation, second: Evaluation) -> float:
    """The two-sided p: how often micro-F1 differs as much when answers are swapped at random."""

    def gap(is_swapped: NDArray[np.bool_]) -> float:
        ours = np.where(is_swapped, second.answer, first.answer)
        theirs = np.where(is_swapped, first.answer, second.answer)
        return abs(
            micro_f1(first.truth, ours, first.null) - micro_f1(first.truth, theirs, first.null)
        )

    generator, size = np.random.default_rng(0), len(first.pairs)
    observed = gap(np.zeros(size, np.bool_))
    as_wide = sum(gap(generator.random(size) < 0.5) >= observed - 1e-12 for _ in range(_SHUFFLES))
    return (as_wide + 1) / (_SHUFFLES + 1)


def _verdict(comparison: Row) -> Message:
    figure, winner = comparison["figure"], comparison["winner"]
    if winner is None and figure == "micro_f1":
        return Message(
            "A tie: the two models have the same micro-F1.",
            "引き分けです。マイクロ F1 は同じです。",
        )
    if winner is None:
        return Message(
            "A tie: the two models are right on as many pairs.", "引き分けです。正解数は同じです。"
        )
    sign = 1 if comparison["differences"][figure] > 0 else -1
    lead = f"{100 * sign * comparison['differences'][figure]:.1f}"
    low, high = sorted(100 * sign * end + 0.0 for end in comparison["intervals"][figure])
    en, ja = {
        "accuracy": ("accuracy", "正解率"),
        _DECIDING: ("accuracy, counting also_fits", "正解率（これも可を含む）"),
        "micro_f1": ("micro-F1", "マイクロ F1 "),
    }[figure]
    en = f"by {lead} points of {en}. The paired 95% interval, {low:+.1f} to {high:+.1f},"
    ja = f"{ja}の差は {lead} ポイントで、対応のある 95% 区間（{low:+.1f}〜{high:+.1f}）は"
    if comparison["significant"]:
        return Message(
            f"{winner} wins, {en} excludes zero.", f"{winner} の勝ちです。{ja}0 を含みません。"
        )
    if low > 0:
        en, ja = f"{en} excludes zero, but they differ on too few pairs", f"{ja}0 を含みませんが、"
        ja += "正誤の分かれた組が少ないため、"
    else:
        en, ja = f"{en} includes zero", f"{ja}0 を含むため、"
    return Message(
        f"{winner} is ahead, {en}, so this may be chance.",
        f"{winner} が上回りました。{ja}偶然かもしれません。",
    )


def _shared_axis(results: Sequence[Evaluation]) -> list[str]:
    """The words for all the confusion maps: the commonest labels and answers, group by group."""
    counts, groups = Counter[str](), dict[str, str]()
    for result in results:
        words = result.inventory.words
        counts.update(words[index] for index in (*result.truth, *result.answer))
        groups = {word: result.inventory.group_of(word) for word in words} | groups
    shown = {word for word, _ in counts.most_common(_WORDS_ON_AN_AXIS)}
    order = list(dict.fromkeys(groups.values()))
    return sorted((w for w in groups if w in shown), key=lambda word: order.index(groups[word]))
