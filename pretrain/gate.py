"""Decide whether a candidate goes live."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from connective.errors import Message
from connective.inventory import NO_CONNECTIVE
from connective.pairs import Pair
from connective.predictor import Predictor, Scorer
from connective.probes import probe_pairs
from pretrain.head_fitting import cross_entropy
from pretrain.lessons import Lessons, kinds_of, logits_in, scope_of

_LEAST_GAIN = 0.001  # in nats; below it, two models are the same one
_PROBE_LOSS_ALLOWED = 0.10
_NEARLY_ALL = 0.75
_INTRUSION_ALLOWED = 0.15
_SHUFFLES = 1000
_SHUFFLED_LABELS = 2000
_CHANCE = 0.005


@dataclass(frozen=True)
class Verdict:
    scores: dict[str, float]
    objections: list[Message]

    @property
    def passed(self) -> bool:
        return not self.objections


def judge(
    candidate: Scorer,
    live: Scorer,
    root: Scorer,
    *,
    taught: Lessons,
    held_out: Lessons,
    scope: Tensor,
    probes: Tensor,
) -> Verdict:
    """`root` is the model before any label, so that a run of small losses can't add up unseen."""
    scores = {"labels": float(len(taught)), "held_out": float(len(held_out))}
    scores |= _fit(candidate, held_out, scope) | _fit(live, held_out, scope, "live_")
    scores["probes"], scores["root_probes"] = (
        _probe_accuracy(s, probes) for s in (candidate, root)
    )

    objections = []
    # A model that learned only which labels are common would win on shuffled labels too.
    if not (_follow_the_text(root, taught, scope) or _follow_the_text(candidate, held_out, scope)):
        objections.append(
            Message(
                "The labels fit their sentences no better than shuffled ones would. "
                "Check them, or add more of different kinds.",
                "ラベルと文の対応が、でたらめに並べ替えた場合と区別できません。"
                "ラベルを見直すか、種類の違うラベルを増やしてください。",
            )
        )
    objections += _worse_than_live(scores)
    # Labels that nearly all say one word can't show where it is wrong, and nor can those held out.
    share, column = taught.targets.mean(0).max(0)
    word = root.head.words[column]
    before, after = (_intrusion(word, scorer, probes) for scorer in (root, candidate))
    if share > _NEARLY_ALL and after > before + _INTRUSION_ALLOWED:
        objections.append(
            Message(
                f"It answers {word} on {after:.0%} of the probe pairs of other groups. "
                "Add labels for other connectives.",
                f"確認用の文のうち、別のグループのものの {after:.0%} に「{word}」と答えます。"
                "ほかの接続詞のラベルも増やしてください。",
            )
        )
    return Verdict(scores, objections)


def judge_newcomer(
    candidate: Predictor, live: Predictor, held_out: Sequence[Pair], targets: Tensor, taught: int
) -> Verdict:
    """For a candidate on another encoder, which has no earlier self to be measured against."""
    scores = {"labels": float(taught), "held_out": float(len(held_out))}
    scope = scope_of(targets, live.scorer())
    for model, prefix, probes in (candidate, "", "probes"), (live, "live_", "root_probes"):
        scores |= _fit(model.scorer(), Lessons(model.vectors(held_out), targets), scope, prefix)
        scores[probes] = _probe_accuracy(model.scorer(), model.probe_vectors)
    return Verdict(scores, _worse_than_live(scores))


def _fit(scorer: Scorer, held_out: Lessons, scope: Tensor, prefix: str = "") -> dict[str, float]:
    logits = _logits(scorer, held_out.vectors, scope)
    fits = held_out.targets.gather(1, logits.argmax(1, keepdim=True)) > 0
    loss = cross_entropy(logits, held_out.targets)
    return {f"{prefix}loss": float(loss), f"{prefix}accuracy": float(fits.float().mean())}


def _worse_than_live(scores: dict[str, float]) -> list[Message]:
    objections = []
    if not scores["loss"] < scores["live_loss"] - _LEAST_GAIN:
        change = f"{scores['live_loss']:.3f} → {scores['loss']:.3f}"
        objections.append(
            Message(
                f"It is no better than the live model on the held-out labels (loss {change}).",
                f"学習に使っていないラベルで、使用中のモデルを上回りません（損失 {change}）。",
            )
        )
    if scores["probes"] < scores["root_probes"] - _PROBE_LOSS_ALLOWED:
        change = f"{scores['root_probes']:.0%} → {scores['probes']:.0%}"
        objections.append(
            Message(
                f"It forgets the groups: on the probe pairs, {change}.",
                f"グループの区別を忘れています（確認用の文の正解率 {change}）。",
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


def _intrusion(word: str, scorer: Scorer, probes: Tensor) -> float:
    """The share of the other groups' probe pairs on which `word` is the top bar."""
    words, kinds = scorer.head.words, kinds_of(scorer).argmax(1)
    truth = scorer.head.indices([str(pair.connective) for pair in probe_pairs()])
    is_candidate = torch.tensor([other != NO_CONNECTIVE for other in words])
    tops = _logits(scorer, probes, is_candidate).argmax(1)
    column = words.index(word)
    return float((tops[kinds[truth] != kinds[column]] == column).float().mean())


def _follow_the_text(scorer: Scorer, lessons: Lessons, scope: Tensor) -> bool:
    """Whether the labels' groups agree with `scorer` more than they would if shuffled.

    Labels of one group are the same however they are shuffled, so plain agreement counts too.
    """
    generator = torch.Generator().manual_seed(0)
    lessons = lessons[torch.randperm(len(lessons), generator=generator)[:_SHUFFLED_LABELS]]
    kinds = kinds_of(scorer)
    answered = _logits(scorer, lessons.vectors, scope).softmax(1) @ kinds
    labelled = lessons.targets @ kinds
    if (answered * labelled).sum(1).mean() >= 0.5:
        return True
    evidence = answered.double().clamp(min=1e-4).log()
    observed = (evidence * labelled).sum()
    orders = (torch.randperm(len(lessons), generator=generator) for _ in range(_SHUFFLES))
    as_good = sum(bool((evidence * labelled[order]).sum() >= observed - 1e-6) for order in orders)
    return as_good < _CHANCE * _SHUFFLES
