"""How a head learns a label set with a null label: for F1 on the others, which are often rare."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from connective.evaluation.f1 import micro_f1
from connective.inference.head import Head
from connective.inference.schemes.label_vectors import CODE_WIDTH
from connective.inference.schemes.verbalizer import Verbalizer
from connective.inference.scorer import Scorer
from pretrain.retrain.encoded_labels import EncodedLabels
from pretrain.retrain.learner import NO_BETTER_THAN_FREQUENCY, Learner, Trial, folds_of
from pretrain.retrain.verdict import GateVerdict
from pretrain.training.head_fitting import pair_losses
from pretrain.training.loop import OnStep, train

# How far each part may move a score, in nats: the standard deviation of its Gaussian prior.
_ENCODER_STD = 1.0  # the encoder's whole vector
_CUE_STD = 0.7  # one connective, link or trait
_TRUST_STD = 0.2  # as a share of the untrained score
_WEIGHT_POWER = 0.5  # a class weighs the inverse of its count, to this power
_STEPS = 80
_BATCH = 2000
_THRESHOLDS = torch.linspace(-3, 3, 25)
_SOFTNESS = 0.5  # in nats
_SHUFFLES = 1000
_CHANCE = 0.01


class NullLearner(Learner):
    def fit(
        self, root: Scorer, training: EncodedLabels, scope: Tensor, on_step: OnStep | None = None
    ) -> Scorer:
        """The threshold goes into the null label's bias, so the top bar is always the answer."""
        head = _weighted_fit(root, training, on_step)
        tried = training[:: len(training) // _BATCH + 1]
        scores = torch.zeros_like(tried.targets)
        for held in folds_of(tried):
            unseeing = replace(root, head=_weighted_fit(root, tried[~held]))
            scores[held] = unseeing.scores(tried.vectors[held])
        null, bias = _null_column(root), head.bias.clone()
        bias[null] += best_threshold(scores, tried.targets.argmax(1), null)
        return replace(root, head=replace(head, bias=bias))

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


def best_threshold(scores: Tensor, truth: Tensor, null: int) -> float:
    """By how much another label must lead the null one, for the best micro-F1.

    A pair near the threshold counts in part, or a single lucky pair would decide it.
    """
    best, answer = scores.index_fill(1, torch.tensor([null]), -torch.inf).max(1)
    is_answered = ((best - scores[:, null] - _THRESHOLDS[:, None]) / _SOFTNESS).sigmoid()
    hits = (is_answered * (answer == truth)).sum(1)
    f1 = 2 * hits / (is_answered.sum(1) + (truth != null).sum())
    return float(_THRESHOLDS[f1.argmax()]) if hits.any() else 0.0


def _null_column(scorer: Scorer) -> int:
    return scorer.head.words.index(str(scorer.inventory.null_label))


def _weighted_fit(root: Scorer, training: EncodedLabels, on_step: OnStep | None = None) -> Head:
    """A few labels can say how far each cue is to be trusted, but little about the encoder."""
    head, targets = root.head, training.targets
    opinion, before = root.lexicon.scores(training.vectors), root.scores(training.vectors)
    mean = head.standardise(training.vectors).mean(0)
    features, spreads = head.standardise(training.vectors) - mean, _prior_spreads(root)
    weights = targets @ targets.sum(0).clamp(min=1) ** -_WEIGHT_POWER
    weights /= weights.mean()
    # Each is in units of its prior's standard deviation.
    weight, bias, trust = parts = [
        torch.zeros(shape, requires_grad=True) for shape in (head.weight.shape, len(head.words), 1)
    ]
    generator = torch.Generator().manual_seed(0)

    def loss_at(_step: int) -> Tensor:
        rows = torch.randperm(len(targets), generator=generator)[:_BATCH]
        added = features[rows] @ (weight * spreads).T + bias + _TRUST_STD * trust * opinion[rows]
        loss = (weights[rows] * pair_losses(before[rows] + added, targets[rows])).mean()
        return loss + sum(part.square().sum() for part in parts) / (2 * len(targets))

    train([{"params": parts, "lr": 0.1}], loss_at, _STEPS, on_step)
    change = weight.detach() * spreads
    return replace(
        head,
        trust=head.trust + _TRUST_STD * trust.detach(),
        weight=head.weight + change,
        bias=head.bias + bias.detach() - change @ mean,
    )


def _prior_spreads(root: Scorer) -> Tensor:
    """[features]: for the weights on the standardised vector."""
    assert isinstance(root.lexicon, Verbalizer)
    encoded = len(root.lexicon.source.head.centre)
    spreads = _CUE_STD * root.head.spread
    spreads[:encoded] = _ENCODER_STD * encoded**-0.5
    spreads[encoded : encoded + 2 * CODE_WIDTH] *= CODE_WIDTH**-0.5
    return spreads
