"""Decide whether a general change is kept. Heads are judged alone, with nothing recalled."""

from collections.abc import Sequence

import torch
from torch import Tensor

from connective.errors import Message, joined
from connective.inference.predictor import Predictor
from connective.inference.probes import probe_pairs
from connective.inference.scorer import Scorer
from connective.inventories.asking import USUAL
from connective.inventories.inventory import Inventory
from connective.inventories.links import Links
from connective.pairs.pair import Pair
from pretrain.retrain.connective_learner import ConnectiveLearner, probe_accuracy
from pretrain.retrain.encoded_labels import EncodedLabels, logits_in, scope_of
from pretrain.retrain.learner import FOLDS, Learner, Trial, folds_of
from pretrain.retrain.link_learner import LinkLearner
from pretrain.retrain.null_learner import NullLearner
from pretrain.retrain.training_labels import MIN_LABELS
from pretrain.retrain.verdict import GateVerdict, on_held_out
from pretrain.training.head_fitting import cross_entropy, pair_losses
from pretrain.training.loop import OnStep

_MOST_JUDGED = 2000
_LEAST_GAIN = 0.001  # in nats; below it, two models are the same one
_PROBE_LOSS_ALLOWED = 0.10
_NEWCOMERS_CHANCE = 0.05
_LEARNERS: dict[type[Inventory], Learner] = {Inventory: ConnectiveLearner(), Links: LinkLearner()}


def learner_for(scorer: Scorer) -> Learner:
    """A scheme with no learner of its own takes the plain one."""
    if scorer.inventory.null_label:
        return NullLearner()
    return _LEARNERS.get(type(scorer.inventory), Learner())


def gated_head(
    root: Scorer, labels: EncodedLabels, probes: Tensor, on_step: OnStep | None = None
) -> tuple[Scorer | None, GateVerdict]:
    """`root` fitted to the labels, or None if the gate refuses that.

    Labels are often few, so each takes a turn at being held out. The rival is `root`, the model
    before any label, since the live head has learned the very labels that it would be tried on.
    """
    if len(labels) < MIN_LABELS:
        shortage = Message(
            f"Changing them takes {MIN_LABELS} labels outside the test split; "
            f"there {'is' if len(labels) == 1 else 'are'} {len(labels)}.",
            f"そこまで学ぶには、test 以外のラベルが{MIN_LABELS}件必要です。"
            f"現在は{len(labels)}件です。",
        )
        return None, GateVerdict({}, [shortage])
    learner, scope = learner_for(root), scope_of(labels.targets, root)
    candidate = learner.fit(root, labels, scope, on_step)

    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))
    judged = labels[order[:_MOST_JUDGED]]
    learned, before = torch.zeros_like(judged.targets), _logits(root, judged.vectors, scope)
    for held in folds_of(judged):
        unseeing = learner.fit(root, judged[~held], scope)
        learned[held] = _logits(unseeing, judged.vectors[held], scope)
    scores = {"held_out": float(len(judged)), "folds": float(FOLDS)}
    scores |= _fit(learned, judged.targets, "") | _fit(before, judged.targets, "live_")

    scores["commonest_accuracy"] = float((judged.targets > 0).float().mean(0).max())

    trial = Trial(root, candidate, labels, scope, probes, judged, before, learned)
    own = learner.judge(trial)
    scores |= own.scores
    objections = own.objections + _worse_than_before(
        scores, learner.hits_to_spare(trial) / len(judged)
    )
    return None if objections else candidate, GateVerdict(scores, objections)


def changed_answers(before: Scorer, after: Scorer, probes: Tensor) -> dict[str, float]:
    def tops(scorer: Scorer) -> list[str]:
        answers = scorer.probabilities(probes, scorer.inventory, USUAL.prior, probe_pairs())
        return [scorer.inventory.words[column] for column in answers.argmax(1).tolist()]

    changed = sum(old != new for old, new in zip(tops(before), tops(after), strict=True))
    return {"probes_changed": float(changed), "probe_pairs": float(len(probes))}


def judge_newcomer(
    candidate: Predictor, live: Predictor, held_out: Sequence[Pair], targets: Tensor, training: int
) -> GateVerdict:
    """For a candidate on another encoder, which has no earlier self to be measured against.

    `targets` are over the candidate's words, and use only those that the live model has too.
    """
    scores = {"labels": float(training), "held_out": float(len(held_out))}
    words = candidate.scorer().head.words
    shared = [word for word in words if word in live.scorer().head.words]
    targets = targets[:, candidate.scorer().head.indices(shared)]
    losses = []
    for model, prefix, probes in (candidate, "", "probes"), (live, "live_", "root_probes"):
        logits, own_targets = _answers_among(model, shared, held_out, targets)
        scores |= _fit(logits, own_targets, prefix)
        scores[probes] = probe_accuracy(model.scorer(), model.probe_vectors)
        losses.append(pair_losses(logits, own_targets))
    return GateVerdict(scores, _worse_than_before(scores) or _could_be_chance(*losses))


def _could_be_chance(losses: Tensor, live: Tensor) -> list[Message]:
    """Every answer changes with the encoder, so a lucky loss on a few pairs isn't enough."""
    from scipy.stats import ttest_1samp  # it loads slowly, and a Retrain doesn't need it

    if not ttest_1samp((losses - live).numpy(), 0, alternative="less").pvalue < _NEWCOMERS_CHANCE:
        return [
            Message(
                "Its lead on the held-out pairs could be chance. More text or labels would tell.",
                "検証用の文の組での差は偶然かもしれません。テキストかラベルを増やすと判断できます。",
            )
        ]
    return []


def fit_among(
    model: Predictor, words: list[str], pairs: Sequence[Pair], targets: Tensor, prefix: str
) -> dict[str, float]:
    """`model`'s loss and accuracy among `words`, which are the columns of `targets`."""
    return _fit(*_answers_among(model, words, pairs, targets), prefix)


def _answers_among(
    model: Predictor, words: list[str], pairs: Sequence[Pair], targets: Tensor
) -> tuple[Tensor, Tensor]:
    """The logits and the targets, both over the model's own words."""
    own = model.scorer().head
    moved = torch.zeros(len(targets), len(own.words))
    moved[:, own.indices(words)] = targets
    scope = scope_of(moved, model.scorer()) & torch.tensor([word in words for word in own.words])
    return _logits(model.scorer(), model.vectors.of(pairs), scope), moved


def _fit(logits: Tensor, targets: Tensor, prefix: str) -> dict[str, float]:
    fits = targets.gather(1, logits.argmax(1, keepdim=True)) > 0
    loss = cross_entropy(logits, targets)
    return {f"{prefix}loss": float(loss), f"{prefix}accuracy": float(fits.float().mean())}


def _worse_than_before(scores: dict[str, float], accuracy_to_spare: float = 0.0) -> list[Message]:
    if "micro_f1" in scores:
        return _no_better_f1(scores)
    objections = []
    if not scores["loss"] < scores["live_loss"] - _LEAST_GAIN:
        objections.append(
            Message(
                "The training brought no gain on the labels that were held out from it.",
                "学習に使わなかったラベルで試したところ、改善が見られませんでした。",
            )
        )
    elif scores["accuracy"] + accuracy_to_spare < scores["live_accuracy"]:
        objections.append(
            Message(
                "With the training, fewer of the labels that were held out from it came out right.",
                "学習に使わなかったラベルで試したところ、正解が少なくなりました。",
            )
        )
    if "probes" in scores and scores["probes"] < scores["root_probes"] - _PROBE_LOSS_ALLOWED:
        objections.append(
            Message(
                "The training made it worse at telling the groups apart on the sample pairs.",
                "学習すると、確認用の文でグループの区別が悪くなりました。",
            )
        )
    return objections


def _no_better_f1(scores: dict[str, float]) -> list[Message]:
    """Where most pairs have the null label, loss and accuracy would reward answering only that."""
    if scores["micro_f1"] > max(scores["live_micro_f1"], scores["commonest_micro_f1"]):
        return []
    no_gain = "The training brought no gain in F1.", "学習しても F1 は上がりませんでした。"
    return [joined(no_gain, on_held_out(scores))]


def _logits(scorer: Scorer, vectors: Tensor, scope: Tensor) -> Tensor:
    return logits_in(scorer.scores(vectors), scorer, scope)
