"""How a head learns links."""

from collections.abc import Sequence

from connective.errors import Message
from connective.inventories.inventory import Inventory
from db.labels.label import Label
from pretrain.retrain.connective_learner import (
    INTRUSION_ALLOWED,
    NEARLY_ALL,
    ConnectiveLearner,
    no_better_than_shuffled,
)
from pretrain.retrain.encoded_labels import kinds_of, logits_in
from pretrain.retrain.learner import Trial
from pretrain.retrain.verdict import GateVerdict


class LinkLearner(ConnectiveLearner):
    """As gentle as with connectives. The sample pairs have no right link, so are only counted."""

    def judge(self, trial: Trial) -> GateVerdict:
        logits, kinds = [trial.before, trial.learned], kinds_of(trial.root, trial.scope)
        objections = no_better_than_shuffled(logits, trial.judged.targets, kinds)
        return GateVerdict({}, objections + _intruding(trial))

    def inventory_after(self, inventory: Inventory, labels: Sequence[Label]) -> Inventory:
        return inventory


def _intruding(trial: Trial) -> list[Message]:
    """Labels that nearly all say one link can't show where it is wrong, even when held out."""
    share, column = trial.labels.targets.mean(0).max(0)
    before, after = (
        (logits_in(scorer.scores(trial.probes), scorer, trial.scope).argmax(1) == column).float()
        for scorer in (trial.root, trial.candidate)
    )
    if share <= NEARLY_ALL or after.mean() <= before.mean() + INTRUSION_ALLOWED:
        return []
    word = trial.root.head.words[column]
    return [
        Message(
            f"Learning more from these labels would put {word} on too many pairs. "
            "Add labels for other links.",
            f"これ以上学ぶと、多くの文に「{word}」と答えてしまいます。"
            "ほかのつなぎのラベルも増やしてください。",
        )
    ]
