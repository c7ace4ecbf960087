"""A model's figures on labelled pairs: the paper's tables, and what they leave out."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from connective.errors import Message
from connective.evaluation import f1
from connective.formats.tables.rows import Row
from connective.inference.versions.manifest import Unrecorded
from connective.inventories.asking import Prior
from connective.inventories.inventory import Inventory
from connective.pairs.pair import Pair, with_label_key

FIGURE_NAMES = {
    "micro_f1": Message("Micro-F1", "マイクロ F1"),
    "micro_precision": Message("Micro precision", "マイクロ適合率"),
    "micro_recall": Message("Micro recall", "マイクロ再現率"),
    "macro_f1": Message("Macro-F1", "マクロ F1"),
    "accuracy": Message("Accuracy", "正解率"),
    "lenient_accuracy": Message("Accuracy, with also_fits", "正解率（これも可を含む）"),
    "macro_accuracy": Message("Macro accuracy", "マクロ平均正解率"),
    "top3": Message("Top-3", "上位3語の正解率"),
    "top5": Message("Top-5", "上位5語の正解率"),
    "group_accuracy": Message("Group accuracy", "グループの正解率"),
    "top_word_group_accuracy": Message("Group, by the paper's rule", "グループ（論文の数え方）"),
    "ece": Message("Calibration error", "較正誤差"),
}
_BINS = 10
_RESAMPLES = 1000
_MISTAKES = 10


def _on_unrecorded(model: str, unrecorded: Unrecorded) -> Message:
    if unrecorded == "shipped":
        return Message(
            f"{model} has no record of the public pairs that a shipped model was trained on, "
            "so none of those could be left out.",
            f"{model} には、内蔵モデルの学習に使った公開テキストの文の組の記録がないため、"
            "それらは除けません。",
        )
    return Message(
        f"{model} has no full record of the pairs that it was trained on, so some of them "
        "may have been scored. That would flatter it.",
        f"{model} には、学習に使った文の組の完全な記録がありません。"
        "学習済みの組が評価に含まれていると、成績が実際より良く見えます。",
    )


class TableRow(NamedTuple):
    """A row of the paper's table 2 (a connective) or table 3 (a group)."""

    name: str
    pairs: int
    hits: int
    confusions: list[tuple[str, int]]  # the three commonest wrong answers


class Bin(NamedTuple):
    confidence: float
    accuracy: float
    pairs: int


@dataclass(frozen=True)
class Evaluation:
    model: str
    prior: Prior
    inventory: Inventory
    pairs: list[Pair]
    probabilities: NDArray[np.float64]  # [pairs, inventory.words]
    skipped: dict[str, int]  # labels that aren't candidates
    trained_on: int = 0  # pairs left out because the model learned from them
    positions: Sequence[int] = ()  # of `pairs`, among all that were given
    unrecorded: Unrecorded | None = None  # training whose pairs couldn't be left out
    unlabelled: int = 0  # rows left out because their label is blank

    def restricted_to(self, positions: Collection[int]) -> "Evaluation":
        """The other pairs count as skipped."""
        is_kept = [position in positions for position in self.positions]
        lost = (str(p.connective) for p, kept in zip(self.pairs, is_kept, strict=True) if not kept)
        return replace(
            self,
            pairs=list(compress(self.pairs, is_kept)),
            probabilities=self.probabilities[is_kept],
            skipped=dict(Counter(self.skipped) + Counter(lost)),
            positions=list(compress(self.positions, is_kept)),
        )

    @property
    def with_also_fits(self) -> int:
        return sum(bool(pair.extra.get("also_fits")) for pair in self.pairs)

    @cached_property
    def is_accepted(self) -> NDArray[np.bool_]:
        """[pairs]: the top choice is the label, or a word that also fits."""
        answers = (self.inventory.words[index] for index in self.answer)
        fitting = ((pair.connective, *pair.extra.get("also_fits", ())) for pair in self.pairs)
        return np.array([word in words for word, words in zip(answers, fitting, strict=True)])

    @cached_property
    def truth(self) -> NDArray[np.intp]:
        column = {word: index for index, word in enumerate(self.inventory.words)}
        return np.array([column[str(pair.connective)] for pair in self.pairs])

    @cached_property
    def answer(self) -> NDArray[np.intp]:
        return self.probabilities.argmax(1)

    @cached_property
    def null(self) -> int | None:
        """The null label's index, if a pair has another: F1 says nothing where none has."""
        label = self.inventory.null_label
        null = self.inventory.words.index(label) if label else None
        return null if (self.truth != null).any() else None

    @cached_property
    def _group(self) -> NDArray[np.intp]:
        """Each candidate's group, as an index."""
        groups = self.inventory.groups
        return np.array([groups.index(self.inventory.group_of(w)) for w in self.inventory.words])

    @cached_property
    def _per_pair(self) -> dict[str, NDArray[np.bool_]]:
        ranking = np.argsort(-self.probabilities, axis=1, kind="stable")
        rank = (ranking == self.truth[:, None]).argmax(1)
        summed = self.probabilities @ np.eye(len(self.inventory.groups))[self._group]
        true_group = self._group[self.truth]
        return {
            "accuracy": rank == 0,
            "lenient_accuracy": self.is_accepted,
            "top3": rank < 3,
            "top5": rank < 5,
            "group_accuracy": summed.argmax(1) == true_group,
            "top_word_group_accuracy": self._group[self.answer] == true_group,  # the paper's rule
        }

    @cached_property
    def _confidence(self) -> NDArray[np.float64]:
        return self.probabilities.max(1)

    def figures(self, rows: NDArray[np.intp] | slice = slice(None)) -> dict[str, float]:
        means = {name: float(hits[rows].mean()) for name, hits in self._per_pair.items()}
        truth, hits = self.truth[rows], self._per_pair["accuracy"][rows]
        counts = np.bincount(truth)
        macro = (np.bincount(truth, hits)[counts > 0] / counts[counts > 0]).mean()
        ece = sum(abs(b.accuracy - b.confidence) * b.pairs for b in self.reliability(rows))
        first = {"accuracy": means["accuracy"], "macro_accuracy": float(macro)}
        figures = first | means | {"ece": ece / len(truth)}
        if self.inventory.own_labels:
            figures |= f1.averages(truth, self.answer[rows], self.null)
        return figures

    def reliability(self, rows: NDArray[np.intp] | slice = slice(None)) -> list[Bin]:
        """The top choice's confidence against its accuracy, in ten bins of equal width."""
        confidence, hits = self._confidence[rows], self._per_pair["accuracy"][rows]
        bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
        sums = np.bincount(bins, confidence), np.bincount(bins, hits), np.bincount(bins)
        return [Bin(float(c / n), float(h / n), int(n)) for c, h, n in zip(*sums, strict=True) if n]

    @cached_property
    def resampled(self) -> dict[str, NDArray[np.float64]]:
        """Each figure on bootstrap samples, which are the same for any model on these pairs."""
        samples = [self.figures(rows) for rows in self._samples()]
        return {name: np.array([sample[name] for sample in samples]) for name in samples[0]}

    def _samples(self) -> Iterator[NDArray[np.intp]]:
        generator, size = np.random.default_rng(0), len(self.pairs)
        return (generator.integers(size, size=size) for _ in range(_RESAMPLES))

    @cached_property
    def intervals(self) -> dict[str, list[float]]:
        """95% percentile intervals, or the exact binomial one where all pairs are hits or none is.

        There every sample is alike, and four pairs would prove an accuracy of 1.
        """
        found = {name: np.percentile(v, [2.5, 97.5]).tolist() for name, v in self.resampled.items()}
        bound = 0.025 ** (1 / len(self.pairs))
        for name, hits in (self._per_pair | {"macro_accuracy": self._per_pair["accuracy"]}).items():
            if name not in self.trivial and hits.all() == hits.any():
                found[name] = [bound, 1.0] if hits.all() else [0.0, 1 - bound]
        if self.inventory.own_labels:
            figures, bound = self.figures(), 0.025 ** (1 / (self.truth != self.null).sum())
            for name in "micro_f1", "micro_precision", "micro_recall", "macro_f1":
                if figures[name] in (0, 1):
                    found[name] = [bound, 1.0] if figures[name] else [0.0, 1 - bound]
        return found

    @property
    def trivial(self) -> list[str]:
        """The figures that are 1 for any model, since there is too little to choose among."""
        groups, words = len(self.inventory.groups), len(self.inventory)
        is_trivial = {"top3": words <= 3, "top5": words <= 5}
        is_trivial |= dict.fromkeys(["group_accuracy", "top_word_group_accuracy"], groups == 1)
        return list(compress(is_trivial, is_trivial.values()))

    @property
    def majority_group_accuracy(self) -> float:
        return float(np.bincount(self._group[self.truth]).max() / len(self.pairs))

    def commonest(self) -> Row:
        """The label that most pairs have, and the figures for always answering it."""
        label = int(np.bincount(self.truth).argmax())
        row = {
            "label": self.inventory.words[label],
            "accuracy": float((self.truth == label).mean()),
        }
        if self.inventory.own_labels:
            row |= f1.averages(self.truth, np.full_like(self.truth, label), self.null)
        return row

    def by_label(self) -> list[Row]:
        """Precision, recall and F1 for each of a project's own labels that occurs."""
        if not (words := self.inventory.own_labels):
            return []
        counts, *resampled = (
            f1.counts_by_label(self.truth[rows], self.answer[rows], len(words))
            for rows in chain([np.arange(len(self.pairs))], self._samples())
        )
        found, intervals = f1.measures(counts), f1.intervals(counts, np.stack(resampled, axis=1))
        return [
            {"name": word, "pairs": int(counts[2, at]), "answered": int(counts[1, at])}
            | dict(zip(f1.MEASURES, found[:, at].tolist(), strict=True))
            | {"intervals": dict(zip(f1.MEASURES, intervals[:, at].tolist(), strict=True))}
            for at, word in enumerate(words)
            if counts[:, at].any()
        ]

    def by_connective(self) -> list[TableRow]:
        return _tallies(self.inventory.words, self.truth, self.answer)

    def by_group(self) -> list[TableRow]:
        return _tallies(self.inventory.groups, self._group[self.truth], self._group[self.answer])

    def by_source(self) -> dict[str, Row]:
        rows: dict[str, list[int]] = {}
        for row, pair in enumerate(self.pairs):
            rows.setdefault(pair.source, []).append(row)
        return {
            source: {"pairs": len(rows[source])} | self.figures(np.array(rows[source]))
            for source in sorted(rows)
            if source
        }

    def confusion(self) -> Row:
        """The words that occur, group by group, and the counts [label, answer] among them."""
        used = sorted({*self.truth, *self.answer}, key=lambda word: (self._group[word], word))
        counts = np.zeros((len(self.inventory),) * 2, dtype=np.intp)
        np.add.at(counts, (self.truth, self.answer), 1)
        words = [self.inventory.words[word] for word in used]
        return {"words": words, "counts": counts[np.ix_(used, used)].tolist()}

    def worst_mistakes(self) -> list[Row]:
        """The wrong answers that gave the label the least probability."""
        given = self.probabilities[np.arange(len(self.pairs)), self.truth]
        wrong = [row for row in np.argsort(given) if not self.is_accepted[row]]
        return [
            with_label_key(self.pairs[row].as_row(), self.inventory)
            | {
                "probability": float(given[row]),
                "answer": self.inventory.words[self.answer[row]],
                "answer_probability": float(self._confidence[row]),
            }
            for row in wrong[:_MISTAKES]
        ]

    def as_row(self) -> dict[str, Any]:
        caveat = _on_unrecorded(self.model, self.unrecorded) if self.unrecorded else None
        return {
            "model": self.model,
            "inventory": self.inventory.name,
            "prior": self.prior,
            "pairs": len(self.pairs),
            "skipped": self.skipped,
            "unlabelled": self.unlabelled,
            "trained_on": self.trained_on,
            "unrecorded_training": caveat and caveat._asdict(),
            "with_also_fits": self.with_also_fits,
            **self.figures(),
            "majority_group_accuracy": self.majority_group_accuracy,
            "commonest": self.commonest(),
            "null_label": None if self.null is None else self.inventory.null_label,
            "labels": self.by_label(),
            "intervals": self.intervals,
            "trivial": self.trivial,
            "connectives": [tally._asdict() for tally in self.by_connective()],
            "groups": [tally._asdict() for tally in self.by_group()],
            "sources": self.by_source(),
            "reliability": [item._asdict() for item in self.reliability()],
            "confusion": self.confusion(),
            "worst_mistakes": self.worst_mistakes(),
        }


def _tallies(names: list[str], truth: NDArray[np.intp], answer: NDArray[np.intp]) -> list[TableRow]:
    tallies = []
    for index, name in enumerate(names):
        if answers := Counter(names[given] for given in answer[truth == index]):
            pairs, hits = answers.total(), answers.pop(name, 0)
            tallies.append(TableRow(name, pairs, hits, answers.most_common(3)))
    return tallies
