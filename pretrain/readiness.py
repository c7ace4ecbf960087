"""Whether there are labels enough to retrain. Free of torch, so that a refusal comes at once."""

from collections.abc import Mapping

from connective.errors import Message, TsunagiError

MIN_LABELS = 20
MIN_HELD_OUT = 3
MIN_TAUGHT = 10
MAX_LABELS = 20_000  # that one job reads


def check_enough(splits: Mapping[str, int]) -> None:
    if message := shortage(splits):
        raise TsunagiError(*message)


def shortage(splits: Mapping[str, int]) -> Message | None:
    """`splits` counts the labels that can be learned from."""
    taught, total = splits.get("train", 0), sum(splits.values())
    held_out = total - taught
    if (more := MIN_LABELS - total) > 0:
        labels = "label" if more == 1 else "labels"
        return Message(
            f"Retraining needs {more} more {labels} ({total} of {MIN_LABELS}).",
            f"再学習にはラベルがあと{more}件必要です（現在 {total} / {MIN_LABELS} 件）。",
        )
    # One pair in five is held out, so that is how many it takes to get one more.
    if (more := max(5 * (MIN_HELD_OUT - held_out), (MIN_TAUGHT - taught) * 5 // 4)) > 0:
        return Message(
            f"Retraining needs about {more} more labels: {taught} are for training and {held_out} "
            f"for the check, which need {MIN_TAUGHT} and {MIN_HELD_OUT}. A document's pairs all go "
            "to one side, so mined pairs must come from several documents.",
            f"再学習にはラベルがあと{more}件ほど必要です。学習用は{taught}件（{MIN_TAUGHT}件必要）、"
            f"検証用は{held_out}件（{MIN_HELD_OUT}件必要）です。同じ文書の文はすべて同じ側に入ります。",
        )
    return None
