"""How a head learns from labels where nothing more is known of them, as with a label set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from connective.errors import Message
from connective.inference.scorer import Scorer
from connective.inventories.inventory import Inventory
from db.labels.label import Label
from pretrain.retrain.encoded_labels import EncodedLabels
from pretrain.retrain.verdict import GateVerdict
from pretrain.training.head_fitting import cross_entropy, fit_head
from pretrain.training.loop import OnStep

FOLDS = 5
STEPS = 200
_PRIOR_STD = 1.0
_LEAST_GAIN_OVER_FREQUENCY = 0.01


@dataclass(frozen=True)
class Trial:
    """A head that was fitted to all the labels, and how such heads did on labels held out."""

    root: Scorer
    candidate: Scorer
    labels: EncodedLabels
    scope: Tensor
    probes: Tensor
    judged: EncodedLabels  # those that took a turn at being held out
    before: Tensor  # [judged, words]: the root's logits
    learned: Tensor  # and those of the head that hadn't seen the label


class Learner:
    def fit(
        self, root: Scorer, training: EncodedLabels, scope: Tensor, on_step: OnStep | None = None
    ) -> Scorer:
        """Starting from `root`, which has seen no label."""
        no_offset = torch.zeros_like(training.targets)
        head = fit_head(
            root,
            training.vectors,
            training.targets,
            no_offset,
            prior_std=_PRIOR_STD,
            steps=STEPS,
            on_step=on_step,
        )
        return replace(root, head=head)

    def judge(self, trial: Trial) -> GateVerdict:
        """Its own figures and objections, to which the gate adds those that hold for any head.

        A head that learned only which labels are common would gain on shuffled labels too.
        """
        targets = trial.judged.targets
        by_frequency = torch.zeros_like(targets)
        for held in folds_of(trial.judged):
            by_frequency[held] = (targets[~held].sum(0) + 0.5).log()
        loss, to_beat = (float(cross_entropy(x, targets)) for x in (trial.learned, by_frequency))
        is_better = loss < to_beat - _LEAST_GAIN_OVER_FREQUENCY
        return GateVerdict({}, [] if is_better else [NO_BETTER_THAN_FREQUENCY])

    def hits_to_spare(self, trial: Trial) -> float:
        """How many fewer labels it may get right, given a lower loss: one standard deviation.

        Learning mostly mends the bars' sizes, so chance alone would often refuse a real gain.
        """
        return float((trial.learned.argmax(1) != trial.before.argmax(1)).sum()) ** 0.5

    def inventory_after(self, inventory: Inventory, labels: Sequence[Label]) -> Inventory:
        """With anything that `labels` teach about the words themselves."""
        return inventory


def folds_of(labels: EncodedLabels) -> list[Tensor]:
    return [torch.arange(len(labels)) % FOLDS == number for number in range(FOLDS)]


NO_BETTER_THAN_FREQUENCY = Message(
    "The labels can't yet be told from their sentences better than by which is "
    "commonest. Check them, or add more.",
    "文からラベルを当てる力が、最も多いラベルを選ぶ場合を上回りません。"
    "ラベルを見直すか、増やしてください。",
)
