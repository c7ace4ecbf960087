"""What a training job found, and how that is told to the user."""

from dataclasses import dataclass, field

from connective.errors import Message, joined


@dataclass(frozen=True)
class Verdict:
    """The gate's, on a general change: one that reaches pairs which nobody labelled."""

    scores: dict[str, float]
    objections: list[Message]

    @property
    def passed(self) -> bool:
        return not self.objections


@dataclass(frozen=True)
class Corrections:
    """Labels whose word the model did not put on top before it had any label."""

    total: int
    not_leading: list[int] = field(default_factory=list)  # those that still aren't, by pair
    in_test: int = 0  # of those, the ones that may not be learned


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
    if not total:
        return Message(
            "Your labels all agreed with the top bar already.",
            "どのラベルも、もともと1位の語と同じでした。",
        )
    counted = (
        f"Corrections that now lead: {leading:,} of {total:,}.",
        f"訂正{total:,}件のうち{leading:,}件が1位になりました。",
    )
    return joined(counted, why_not_tests(corrections.in_test))


def why_not_tests(count: int) -> tuple[str, str]:
    if not count:
        return "", ""
    return (
        "One pair in ten is kept for measuring and is never learned, nor is a check question: "
        f"{count:,} of yours.",
        f"10組に1組と確認問題は測定用に取っておき、学習しません（該当 {count:,} 件）。",
    )


def on_other_answers(verdict: Verdict) -> Message:
    moved, probes = round(verdict.scores["probes_changed"]), round(verdict.scores["probe_pairs"])
    sample = (
        f"The top answer changed on {moved} of {probes} sample pairs.",
        f"確認用の{probes}組のうち{moved}組で1位の答えが変わりました。",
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
    unchanged = "Other answers are unchanged.", "ほかの文の答えは変わりません。"
    return joined(unchanged, *verdict.objections[:1])


def on_held_out(scores: dict[str, float]) -> Message:
    """In counts: a percentage of a few labels would claim too much."""
    count = round(scores["held_out"])
    before, after = (round(scores[key] * count) for key in ("live_accuracy", "accuracy"))
    if "folds" in scores:
        return Message(
            f"In cross-validation it gets {after:,} of {count:,} labels right "
            f"({before:,} with no training).",
            f"交差検証では、ラベル{count:,}件のうち{after:,}件に正解しました（学習なしでは{before:,}件）。",
        )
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
