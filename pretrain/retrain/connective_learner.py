"""How a head learns connectives: gently, so that it keeps what it knows of their groups."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import kl_div

from connective.errors import Message
from connective.inference.probes import probe_pairs
from connective.inference.scorer import Scorer
from connective.inventories.inventory import NO_CONNECTIVE, Inventory, shipped_inventory
from connective.japanese.register import registers_against
from db.labels.label import Label
from pretrain.retrain.encoded_labels import (
    EncodedLabels,
    groups_worth,
    kinds_of,
    log_prior_in,
    logits_in,
    updated_frequency,
)
from pretrain.retrain.learner import STEPS, Learner, Trial
from pretrain.retrain.verdict import GateVerdict
from pretrain.training.head_fitting import fit_head
from pretrain.training.loop import OnStep

# Tight, so that labels from one kind of text still help on another.
_PRIOR_STD = 0.15
_BIAS_PRIOR_STD = 0.3
_LABELS_TO_OVERRULE = 3  # a word's register
NEARLY_ALL = 0.75
INTRUSION_ALLOWED = 0.15
_SHUFFLES = 1000
_CHANCE = 0.005


class ConnectiveLearner(Learner):
    def fit(
        self, root: Scorer, training: EncodedLabels, scope: Tensor, on_step: OnStep | None = None
    ) -> Scorer:
        frequency = updated_frequency(training.targets, root, scope)
        start = replace(root, head=replace(root.head, frequency=frequency))
        log_prior = log_prior_in(training.targets, start, scope).expand_as(training.targets)
        head = fit_head(
            start,
            training.vectors,
            training.targets,
            log_prior,
            prior_std=_PRIOR_STD,
            bias_prior_std=_BIAS_PRIOR_STD,
            steps=STEPS,
            on_step=on_step,
            restraint=_keeping_the_groups(start, training, scope),
        )
        return replace(root, head=head)

    def hits_to_spare(self, trial: Trial) -> float:
        """None, since the model was trained for this very task, and has much to lose."""
        return 0.0

    def judge(self, trial: Trial) -> GateVerdict:
        root, candidate, probes = trial.root, trial.candidate, trial.probes
        logits, kinds = [trial.before, trial.learned], kinds_of(root, trial.scope)
        objections = no_better_than_shuffled(logits, trial.judged.targets, kinds)
        objections += _intruding(root, candidate, trial.labels.targets, trial.scope, probes)
        now, then = probe_accuracy(candidate, probes), probe_accuracy(root, probes)
        return GateVerdict({"probes": now, "root_probes": then}, objections)

    def inventory_after(self, inventory: Inventory, labels: Sequence[Label]) -> Inventory:
        """The shipped registers, but for words that the labels keep using outside theirs."""
        shipped = {connective.word: connective.register for connective in shipped_inventory()}
        outside = Counter(
            label.connective
            for label in labels
            if shipped.get(label.connective)
            in registers_against(label.pair.first, label.pair.second)
        )
        shipped |= {
            word: "neutral" for word, count in outside.items() if count >= _LABELS_TO_OVERRULE
        }
        return Inventory(replace(c, register=shipped.get(c.word, c.register)) for c in inventory)


def _keeping_the_groups(
    start: Scorer, training: EncodedLabels, scope: Tensor
) -> Callable[[Tensor, Tensor], Tensor]:
    """A loss for moving probability between groups, which fades as the labels grow in number.

    Without it a few labels for one word would raise it above every group, not just within its own.
    """
    kinds, log_prior = kinds_of(start, scope), logits_in(torch.zeros(()), start, scope)

    def groups(scores: Tensor) -> Tensor:
        return (scores + log_prior).softmax(1) @ kinds

    before, worth = groups(start.scores(training.vectors)), groups_worth(start)

    def divergence(scores: Tensor, rows: Tensor) -> Tensor:
        lost = kl_div(groups(scores).clamp(min=1e-12).log(), before[rows], reduction="batchmean")
        return lost * worth / len(training)

    return divergence


def no_better_than_shuffled(logits: list[Tensor], targets: Tensor, kinds: Tensor) -> list[Message]:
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
    if share <= NEARLY_ALL or not after > before + INTRUSION_ALLOWED:
        return []
    return [
        Message(
            f"Learning more from these labels would put {word} on pairs of other groups. "
            "Add labels for other connectives.",
            f"これ以上学ぶと、別のグループの文にも「{word}」と答えてしまいます。"
            "ほかの接続詞のラベルも増やしてください。",
        )
    ]


def probe_accuracy(scorer: Scorer, probes: Tensor) -> float:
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
    tops = logits_in(scorer.scores(probes), scorer, is_candidate).argmax(1)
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
