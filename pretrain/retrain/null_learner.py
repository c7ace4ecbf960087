"""How a head learns a label set with a null label: for F1 on the others, which are often rare."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from connective.evaluation.f1 import micro_f1
from connective.inference.schemes.label_vectors import CODE_WIDTH
from connective.inference.schemes.relation_probe import RELATIONS
from connective.inference.schemes.verbalizer import Verbalizer
from connective.inference.scorer import Scorer
from pretrain.retrain.encoded_labels import EncodedLabels
from pretrain.retrain.learner import NO_BETTER_THAN_FREQUENCY, Learner, Trial, folds_of
from pretrain.retrain.verdict import GateVerdict
from pretrain.training.head_fitting import cross_entropy
from pretrain.training.loop import OnStep, train
from pretrain.training.threshold import best_threshold

# How far each part may move a score, in nats: the standard deviation of its Gaussian prior.
_ENCODER_STD = 1.0  # the encoder's whole vector
_CUE_STD = 0.5  # one connective or link
_RELATION_STD = 2.0  # one of the probe's relations
_TRUST_STD = 0.2  # as a share of the untrained score
_WEIGHT_POWER = 0.5  # a class weighs the inverse of its count, to this power
_STEPS = 80
_FEW = 2000  # labels, up to which every step takes them all
_BATCH = 512
_SHUFFLES = 1000
_CHANCE = 0.01


class _Examples(NamedTuple):
    features: Tensor  # each times the spread of its weight's prior
    opinion: Tensor  # the verbalizer's scores
    before: Tensor  # and the root's
    targets: Tensor

    def where(self, rows: Tensor) -> "_Examples":
        return _Examples(*(part[rows] for part in self))


class _Change(NamedTuple):
    """Each part is in units of its prior's standard deviation."""

    weight: Tensor
    bias: Tensor
    trust: Tensor

    def scores(self, pairs: _Examples) -> Tensor:
        trusted = _TRUST_STD * self.trust * pairs.opinion
        return pairs.before + trusted + pairs.features @ self.weight.T + self.bias


class NullLearner(Learner):
    def fit(
        self, root: Scorer, training: EncodedLabels, scope: Tensor, on_step: OnStep | None = None
    ) -> Scorer:
        """The threshold goes into the null label's bias, so the top bar is always the answer."""
        head, null, spreads = root.head, _null_column(root), _prior_spreads(root)
        standardised = head.standardise(training.vectors)
        mean, opinion = standardised.mean(0), root.lexicon.scores(training.vectors)
        features, in_full = _in_their_span((standardised - mean) * spreads)
        examples = _Examples(
            features, opinion, head.scores(training.vectors, opinion), training.targets
        )
        scores = torch.zeros_like(training.targets)
        for held in folds_of(training):
            scores[held] = _weighted_fit(examples.where(~held)).scores(examples.where(held))
        change = _weighted_fit(examples, on_step)
        weight = in_full(change.weight) * spreads
        bias = head.bias + change.bias - weight @ mean
        bias[null] += best_threshold(scores, training.targets.argmax(1), null)
        trust = head.trust + _TRUST_STD * change.trust
        return replace(
            root, head=replace(head, trust=trust, weight=head.weight + weight, bias=bias)
        )

    def judge(self, trial: Trial) -> GateVerdict:
        truth, null = trial.judged.targets.argmax(1), _null_column(trial.root)
        commonest = truth.mode().values.expand_as(truth)
        answers = {
            "micro_f1": trial.learned.argmax(1),
            "live_micro_f1": trial.before.argmax(1),
            "commonest_micro_f1": commonest,
        }
        scores = {name: micro_f1(truth.numpy(), a.numpy(), null) for name, a in answers.items()}
        # Labels that say nothing of their text can gain a little F1 by luck.
        generator, learned = np.random.default_rng(0), answers["micro_f1"].numpy()
        shuffled = (generator.permutation(truth.numpy()) for _ in range(_SHUFFLES))
        as_good = sum(micro_f1(each, learned, null) >= scores["micro_f1"] for each in shuffled)
        return GateVerdict(scores, [NO_BETTER_THAN_FREQUENCY] * (as_good > _CHANCE * _SHUFFLES))


def _null_column(scorer: Scorer) -> int:
    return scorer.head.words.index(str(scorer.inventory.null_label))


def _weighted_fit(examples: _Examples, on_step: OnStep | None = None) -> _Change:
    targets, labels = examples.targets, examples.targets.shape[1]
    by_class = targets.sum(0).clamp(min=1) ** -_WEIGHT_POWER
    by_class /= (targets @ by_class).mean()
    shapes = (labels, examples.features.shape[1]), (labels,), (1,)
    change = _Change(*(torch.zeros(shape, requires_grad=True) for shape in shapes))
    generator = torch.Generator().manual_seed(0)

    def loss_at(_step: int) -> Tensor:
        batch = examples
        if len(targets) > _FEW:
            batch = examples.where(torch.randperm(len(targets), generator=generator)[:_BATCH])
        loss = cross_entropy(change.scores(batch), batch.targets * by_class)
        return loss + sum(part.square().sum() for part in change) / (2 * len(targets))

    train([{"params": list(change), "lr": 0.1}], loss_at, _STEPS, on_step)
    return _Change(*(part.detach() for part in change))


def _in_their_span(features: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    """The best weights lie in the span of the pairs' features, which for few pairs is far smaller.

    Returns the features in a basis of that span, and what takes weights back from it.
    """
    if len(features) > _FEW:
        return features, lambda weight: weight
    products = (features @ features.T).double()
    jitter = 1e-4 * (1 + products.trace() / len(features))  # since two pairs may be alike
    lower = torch.linalg.cholesky(products + jitter * torch.eye(len(features)))

    def in_full(weight: Tensor) -> Tensor:
        by_pair = torch.linalg.solve_triangular(lower, weight.double(), upper=False, left=False)
        return by_pair.float() @ features

    return lower.float(), in_full


def _prior_spreads(root: Scorer) -> Tensor:
    """[features]: a few labels can say how far to trust each cue, but little about the encoder."""
    assert isinstance(root.lexicon, Verbalizer)
    encoded = len(root.lexicon.source.head.centre)
    spreads = _CUE_STD * CODE_WIDTH**-0.5 * root.head.spread
    spreads[:encoded] = _ENCODER_STD * encoded**-0.5
    spreads[-RELATIONS:] = _RELATION_STD
    return spreads
