"""What a training job found, and how that is told to the user."""

from dataclasses import dataclass, field

from connective.errors import Message, joined
from pretrain.retrain.training_labels import MAX_ENCODED


@dataclass(frozen=True)
class GateVerdict:
    """The gate's, on a general change: one that reaches pairs which nobody labelled."""

    scores: dict[str, float]
    objections: list[Message]

    @property
    def passed(self) -> bool:
        return not self.objections


@dataclass(frozen=True)
class Corrections:
    """Labels whose word was not on top, and what became of the labels that are unlike the rest."""

    total: int
    not_leading: list[int] = field(default_factory=list)  # those that still aren't, by pair
    compared: int = 0  # labels that have a bar to compare: not a tie, and not "no connective"
    forgotten: int = 0  # recalled by the version before, and not by this one
    imported: int = 0
    not_encoded: int = 0
    questions: int = 0
    unknown: int = 0


def went_live(name: str) -> Message:
    return Message(f"{name} is live.", f"{name} に切り替えました。")


def refusal(name: str, objections: list[Message]) -> Message:
    return joined(
        (f"{name} did not go live.", f"{name} には切り替えませんでした。"),
        *objections,
        ("You can still activate it.", "手動で切り替えることもできます。"),
    )


def on_corrections(corrections: Corrections) -> Message:
    total, leading = corrections.total, corrections.total - len(corrections.not_leading)
    counted = (
        f"Corrections that now lead: {leading:,} of {total:,}.",
        f"訂正{total:,}件のうち{leading:,}件が1位になりました。",
    )
    agreed = (
        "Your labels agreed with the top bar already.",
        "ラベルは、もともと1位の語と同じでした。",
    )
    others = [
        (
            corrections.forgotten,
            "Labels that it no longer recalls: {:,}.",
            "{:,}件のラベルは覚えていない状態に戻しました。",
        ),
        (
            corrections.imported,
            "Labels from the imported version that it still recalls: {:,}.",
            "取り込んだモデルのラベル{:,}件も引き続き覚えています。",
        ),
        (
            corrections.not_encoded,
            f"Labels beyond the newest {MAX_ENCODED:,}, which it recalls for their own pairs "
            "alone: {:,}.",
            f"新しい{MAX_ENCODED:,}件を超える{{:,}}件は、同じ文の組に限って覚えています。",
        ),
        (
            corrections.questions,
            "Check questions, which are never learned: {:,}.",
            "確認問題{:,}件は学習しません。",
        ),
        (
            corrections.unknown,
            "Labels left out because this model has no answer for their word: {:,}.",
            "このモデルが扱えない語のラベル{:,}件は除きました。",
        ),
    ]
    return joined(
        counted if total else agreed if corrections.compared else ("", ""),
        *((en.format(count), ja.format(count)) for count, en, ja in others if count),
    )


def on_other_answers(verdict: GateVerdict, start: str | None = None) -> Message:
    """`start` is the model that was retrained, if that is not the one that was live."""
    moved, probes = round(verdict.scores["probes_changed"]), round(verdict.scores["probe_pairs"])
    en, ja = (f" from {start}'s", f" {start} から") if start else ("", "")
    sample = (
        f"The top answer changed{en} on {moved} of {probes} sample pairs.",
        f"確認用の{probes}組のうち{moved}組で1位の答えが{ja}変わりました。",
    )
    if verdict.passed:
        learned = (
            "Other answers follow your labels too.",
            "ほかの文の答えにもラベルを反映しました。",
        )
        return joined(learned, on_held_out(verdict.scores), sample)
    if verdict.scores.get("reset"):
        undone = (
            "Other answers are back to those before any label, as some labels have changed.",
            "ラベルが変わったため、ほかの文の答えは学習前のものに戻しました。",
        )
        return joined(undone, *verdict.objections[:1], sample)
    if moved:  # a word that the labels brought is a candidate now
        return joined(sample)
    en, ja = (
        (f"those of {start}", f" {start} と同じです") if start else ("unchanged", "変わりません")
    )
    unchanged = (
        f"Other answers are {en}, apart from light edits of those pairs.",
        f"それらを少し変えた文を除き、ほかの文の答えは{ja}。",
    )
    return joined(unchanged, *verdict.objections[:1])


def on_held_out(scores: dict[str, float]) -> Message:
    """In counts: a percentage of a few labels would claim too much."""
    count = round(scores["held_out"])
    before, after = (round(scores[key] * count) for key in ("live_accuracy", "accuracy"))
    if "micro_f1" in scores:
        f1, untrained, commonest = (scores[f"{x}micro_f1"] for x in ("", "live_", "commonest_"))
        return Message(
            f"In cross-validation on {count:,} labels, micro-F1 without the null label is {f1:.2f} "
            f"({untrained:.2f} with no training, {commonest:.2f} for always the commonest label).",
            f"ラベル{count:,}件の交差検証では、null ラベルを除くマイクロ F1 は {f1:.2f} でした"
            f"（学習なしでは {untrained:.2f}、常に最多のラベルを答えると {commonest:.2f}）。",
        )
    if "folds" in scores:
        validated = (
            f"In cross-validation it gets {after:,} of {count:,} labels right "
            f"({before:,} with no training).",
            f"交差検証では、ラベル{count:,}件のうち{after:,}件に正解しました（学習なしでは{before:,}件）。",
        )
        hits = round(scores.get("commonest_accuracy", 0) * count)
        baseline = (
            f"Always answering the commonest label gets {hits:,}.",
            f"常に最多のラベルを答えると{hits:,}件です。",
        )
        return joined(validated, baseline if hits else ("", ""))
    return Message(
        f"Of {count:,} labels held out from that training, it gets {after:,} right "
        f"({before:,} before).",
        f"その学習に使わなかったラベル{count:,}件のうち、正解は{before:,}件から{after:,}件になりました。",
    )


def on_gain(scores: dict[str, float]) -> Message:
    """In counts: a percentage of a few pairs would claim too much."""
    if "held_out" not in scores:
        return Message("", "")
    count = round(scores["held_out"])
    new, live, before = (
        round(scores.get(f"{whose}accuracy", 0) * count) for whose in ("", "live_", "origin_")
    )
    en = f"Of {count:,} pairs kept out of this run, it gets {new:,} right"
    ja = f"今回の学習から外した{count:,}組のうち、正解は{new:,}件です"
    if "origin_accuracy" in scores:
        en, ja = f"{en} ({before:,} before your text)", f"{ja}（テキストを学ぶ前は{before:,}件）"
    return Message(
        f"{en}; the model that was live gets {live:,}.",
        f"{ja}。比べた使用中のモデルは{live:,}件です。",
    )
