"""Decide whether a general change is kept. Heads are judged alone, with nothing recalled."""

from collections.abc import Sequence

import torch
from torch import Tensor

from connective.errors import Message
from connective.inference.predictor import Predictor
from connective.inference.probes import probe_pairs
from connective.inference.scorer import Scorer
from connective.inventory import NO_CONNECTIVE
from connective.pairs import Pair
from pretrain.retrain.encoded_labels import EncodedLabels, kinds_of, logits_in, scope_of
from pretrain.retrain.training_labels import MIN_HELD_OUT, MIN_LABELS, MIN_TRAIN
from pretrain.retrain.verdict import Verdict
from pretrain.training.head_fitting import cross_entropy, pair_losses

_LEAST_GAIN = 0.001  # in nats; below it, two models are the same one
_PROBE_LOSS_ALLOWED = 0.10
_NEARLY_ALL = 0.75
_INTRUSION_ALLOWED = 0.15
_SHUFFLES = 1000
_SHUFFLED_LABELS = 2000
_CHANCE = 0.005
_NEWCOMERS_CHANCE = 0.05


def too_few(training: int, held_out: int) -> Verdict | None:
    if training >= MIN_TRAIN and held_out >= MIN_HELD_OUT and training + held_out >= MIN_LABELS:
        return None
    objection = Message(
        f"Changing them takes {MIN_LABELS} labels or more, {MIN_HELD_OUT} of them held out; "
        f"there are {training + held_out:,}, and {held_out:,} held out.",
        f"そこまで学ぶには、ラベルが{MIN_LABELS}件以上（うち検証用{MIN_HELD_OUT}件以上）必要です。"
        f"現在は{training + held_out:,}件（うち検証用{held_out:,}件）です。",
    )
    return Verdict({}, [objection])


def judge(
    candidate: Scorer,
    live: Scorer,
    root: Scorer,
    *,
    training: EncodedLabels,
    held_out: EncodedLabels,
    probes: Tensor,
) -> Verdict:
    """`root` is the model before any label, so that a run of small losses can't add up unseen."""
    scope = scope_of(torch.cat([training.targets, held_out.targets]), root)
    scores = {"held_out": float(len(held_out))}
    for scorer, prefix in (candidate, ""), (live, "live_"):
        scores |= _fit(_logits(scorer, held_out.vectors, scope), held_out.targets, prefix)
    scores["probes"], scores["root_probes"] = (
        _probe_accuracy(s, probes) for s in (candidate, root)
    )

    objections = []
    # A model that learned only which labels are common would win on shuffled labels too.
    if not (
        _follow_the_text(root, training, scope) or _follow_the_text(candidate, held_out, scope)
    ):
        objections.append(
            Message(
                "The labels fit their sentences no better than shuffled ones would. "
                "Check them, or add more of different kinds.",
                "ラベルと文の対応が、でたらめに並べ替えた場合と区別できません。"
                "ラベルを見直すか、種類の違うラベルを増やしてください。",
            )
        )
    # Labels that nearly all say one word can't show where it is wrong, and nor can those held out.
    share, column = training.targets.mean(0).max(0)
    word = root.head.words[column]
    before, after = (_intrusion(word, scorer, scope, probes) for scorer in (root, candidate))
    if share > _NEARLY_ALL and after > before + _INTRUSION_ALLOWED:
        objections.append(
            Message(
                f"Learning more from these labels would put {word} on pairs of other groups. "
                "Add labels for other connectives.",
                f"これ以上学ぶと、別のグループの文にも「{word}」と答えてしまいます。"
                "ほかの接続詞のラベルも増やしてください。",
            )
        )
    return Verdict(scores, objections + _worse_than_live(scores))


def changed_answers(before: Scorer, after: Scorer, probes: Tensor) -> dict[str, float]:
    old, new = (
        scorer.probabilities(probes, scorer.inventory, "tempered", probe_pairs()).argmax(1)
        for scorer in (before, after)
    )
    return {"probes_changed": float((old != new).sum()), "probe_pairs": float(len(probes))}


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
    return Verdict(scores, _worse_than_live(scores) or _not_shown_better(scores, *losses))


def _not_shown_better(scores: dict[str, float], losses: Tensor, live: Tensor) -> list[Message]:
    """Every answer changes with the encoder, so a lucky loss on a few pairs isn't enough."""
    from scipy.stats import ttest_1samp  # it loads slowly, and a Retrain doesn't need it

    if scores["accuracy"] < scores["live_accuracy"]:
        return [
            Message(
                "It gets fewer of the held-out pairs right than the live model.",
                "検証用の文の組で、正解が使用中のモデルより少なくなりました。",
            )
        ]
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


def _worse_than_live(scores: dict[str, float]) -> list[Message]:
    objections = []
    if not scores["loss"] < scores["live_loss"] - _LEAST_GAIN:
        objections.append(
            Message(
                "The training brought no gain on the labels that were held out from it.",
                "学習に使わなかったラベルで試したところ、改善が見られませんでした。",
            )
        )
    if scores["probes"] < scores["root_probes"] - _PROBE_LOSS_ALLOWED:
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


def _follow_the_text(scorer: Scorer, encoded: EncodedLabels, scope: Tensor) -> bool:
    """Whether the labels' groups agree with `scorer` more than they would if shuffled.

    Labels of one group are the same however they are shuffled, so plain agreement counts too.
    """
    generator = torch.Generator().manual_seed(0)
    encoded = encoded[torch.randperm(len(encoded), generator=generator)[:_SHUFFLED_LABELS]]
    kinds = kinds_of(scorer, scope)
    answered = _logits(scorer, encoded.vectors, scope).softmax(1) @ kinds
    labelled = encoded.targets @ kinds
    if (answered * labelled).sum(1).mean() >= 0.5:
        return True
    evidence = answered.double().clamp(min=1e-4).log()
    observed = (evidence * labelled).sum()
    orders = (torch.randperm(len(encoded), generator=generator) for _ in range(_SHUFFLES))
    as_good = sum(bool((evidence * labelled[order]).sum() >= observed - 1e-6) for order in orders)
    return as_good < _CHANCE * _SHUFFLES
