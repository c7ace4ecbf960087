"""Decide whether a general change is kept. Heads are judged alone, with nothing recalled."""

from collections.abc import Sequence

import torch
from torch import Tensor

from connective.errors import Message
from connective.inference.predictor import Predictor
from connective.inference.probes import probe_pairs
from connective.inference.scorer import Scorer
from connective.inventories.inventory import NO_CONNECTIVE
from connective.pairs.pair import Pair
from pretrain.retrain.encoded_labels import EncodedLabels, kinds_of, logits_in, scope_of
from pretrain.retrain.fitting import learn
from pretrain.retrain.training_labels import MIN_LABELS
from pretrain.retrain.verdict import Verdict
from pretrain.training.head_fitting import cross_entropy, pair_losses
from pretrain.training.loop import OnStep

_FOLDS = 5
_MOST_JUDGED = 2000
_LEAST_GAIN = 0.001  # in nats; below it, two models are the same one
_LEAST_GAIN_OVER_FREQUENCY = 0.01
_PROBE_LOSS_ALLOWED = 0.10
_NEARLY_ALL = 0.75
_INTRUSION_ALLOWED = 0.15
_SHUFFLES = 1000
_CHANCE = 0.005
_NEWCOMERS_CHANCE = 0.05


def gated_head(
    root: Scorer, labels: EncodedLabels, probes: Tensor, on_step: OnStep | None = None
) -> tuple[Scorer | None, Verdict]:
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
        return None, Verdict({}, [shortage])
    scope = scope_of(labels.targets, root)
    candidate = learn(root, labels, scope, on_step)

    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))
    judged = labels[order[:_MOST_JUDGED]]
    learned, before = torch.zeros_like(judged.targets), _logits(root, judged.vectors, scope)
    for held in _folds(judged):
        learned[held] = _logits(learn(root, judged[~held], scope), judged.vectors[held], scope)
    scores = {"held_out": float(len(judged)), "folds": float(_FOLDS)}
    scores |= _fit(learned, judged.targets, "") | _fit(before, judged.targets, "live_")

    # A head that learned only which labels are common would gain on shuffled labels too.
    if root.inventory.is_label_set:
        objections = _no_better_than_frequency(judged, scores["loss"])
    else:
        kinds = kinds_of(root, scope)
        objections = _no_better_than_shuffled([before, learned], judged.targets, kinds)
        objections += _intruding(root, candidate, labels.targets, scope, probes)
        scores["probes"], scores["root_probes"] = (
            _probe_accuracy(scorer, probes) for scorer in (candidate, root)
        )
    objections += _worse_than_before(scores)
    return None if objections else candidate, Verdict(scores, objections)


def _folds(labels: EncodedLabels) -> list[Tensor]:
    return [torch.arange(len(labels)) % _FOLDS == number for number in range(_FOLDS)]


def _no_better_than_frequency(labels: EncodedLabels, loss: float) -> list[Message]:
    by_frequency = torch.zeros_like(labels.targets)
    for held in _folds(labels):
        by_frequency[held] = (labels.targets[~held].sum(0) + 0.5).log()
    if loss < float(cross_entropy(by_frequency, labels.targets)) - _LEAST_GAIN_OVER_FREQUENCY:
        return []
    return [
        Message(
            "The labels can't yet be told from their sentences better than by which is "
            "commonest. Check them, or add more.",
            "文からラベルを当てる力が、最も多いラベルを選ぶ場合を上回りません。"
            "ラベルを見直すか、増やしてください。",
        )
    ]


def _no_better_than_shuffled(logits: list[Tensor], targets: Tensor, kinds: Tensor) -> list[Message]:
    if any(_follow_the_text(each.softmax(1) @ kinds, targets @ kinds) for each in logits):
        return []
    return [
        Message(
            "The labels fit their sentences no better than shuffled ones would. "
            "Check them, or add more of different kinds.",
            "ラベルと文の対応が、でたらめに並べ替えた場合と区別できません。"
            "ラベルを見直すか、種類の違うラベルを増やしてください。",
        )
    ]


def _intruding(
    root: Scorer, candidate: Scorer, targets: Tensor, scope: Tensor, probes: Tensor
) -> list[Message]:
    """Labels that nearly all say one word can't show where it is wrong, even when held out."""
    share, column = targets.mean(0).max(0)
    word = root.head.words[column]
    before, after = (_intrusion(word, scorer, scope, probes) for scorer in (root, candidate))
    if share <= _NEARLY_ALL or not after > before + _INTRUSION_ALLOWED:
        return []
    return [
        Message(
            f"Learning more from these labels would put {word} on pairs of other groups. "
            "Add labels for other connectives.",
            f"これ以上学ぶと、別のグループの文にも「{word}」と答えてしまいます。"
            "ほかの接続詞のラベルも増やしてください。",
        )
    ]


def changed_answers(before: Scorer, after: Scorer, probes: Tensor) -> dict[str, float]:
    def tops(scorer: Scorer) -> list[str]:
        answers = scorer.probabilities(probes, scorer.inventory, "tempered", probe_pairs())
        return [scorer.inventory.words[column] for column in answers.argmax(1).tolist()]

    changed = sum(old != new for old, new in zip(tops(before), tops(after), strict=True))
    return {"probes_changed": float(changed), "probe_pairs": float(len(probes))}


def judge_newcomer(
    candidate: Predictor, live: Predictor, held_out: Sequence[Pair], targets: Tensor, training: int
) -> Verdict:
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
        scores[probes] = _probe_accuracy(model.scorer(), model.probe_vectors)
        losses.append(pair_losses(logits, own_targets))
    return Verdict(scores, _worse_than_before(scores) or _could_be_chance(*losses))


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


def _worse_than_before(scores: dict[str, float]) -> list[Message]:
    objections = []
    if not scores["loss"] < scores["live_loss"] - _LEAST_GAIN:
        objections.append(
            Message(
                "The training brought no gain on the labels that were held out from it.",
                "学習に使わなかったラベルで試したところ、改善が見られませんでした。",
            )
        )
    elif scores["accuracy"] < scores["live_accuracy"]:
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


def _logits(scorer: Scorer, vectors: Tensor, scope: Tensor) -> Tensor:
    return logits_in(scorer.scores(vectors), scorer, scope)


def _probe_accuracy(scorer: Scorer, probes: Tensor) -> float:
    """By group alone, so that a house style within a group costs nothing."""
    paper = scorer.inventory.select("paper")
    rows = [row for row, pair in enumerate(probe_pairs()) if pair.connective in paper]
    truth = [paper.groups.index(paper.group_of(str(probe_pairs()[r].connective))) for r in rows]
    members = torch.tensor([[paper.group_of(w) == g for g in paper.groups] for w in paper.words])
    summed = scorer.probabilities(probes[rows], paper, "natural") @ members.double()
    return float((summed.argmax(1) == torch.tensor(truth)).float().mean())


def _intrusion(word: str, scorer: Scorer, scope: Tensor, probes: Tensor) -> float:
    """The share of the other groups' probe pairs on which `word` is the top bar."""
    words, kinds = scorer.head.words, kinds_of(scorer, scope).argmax(1)
    truth = scorer.head.indices([str(pair.connective) for pair in probe_pairs()])
    is_candidate = torch.tensor([other != NO_CONNECTIVE for other in words])
    tops = _logits(scorer, probes, is_candidate).argmax(1)
    column = words.index(word)
    return float((tops[kinds[truth] != kinds[column]] == column).float().mean())


def _follow_the_text(answered: Tensor, labelled: Tensor) -> bool:
    """Whether the labels' groups agree with the answers' more than they would if shuffled.

    Labels of one group are the same however they are shuffled, so plain agreement counts too.
    """
    if (answered * labelled).sum(1).mean() >= 0.5:
        return True
    generator = torch.Generator().manual_seed(0)
    evidence = answered.double().clamp(min=1e-4).log()
    observed = (evidence * labelled).sum()
    orders = (torch.randperm(len(labelled), generator=generator) for _ in range(_SHUFFLES))
    as_good = sum(bool((evidence * labelled[order]).sum() >= observed - 1e-6) for order in orders)
    return as_good < _CHANCE * _SHUFFLES
