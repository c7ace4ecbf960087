import numpy as np
import pytest

from connective.evaluation import Evaluation, evaluate
from connective.inference.result import Prediction
from connective.inventory import shipped_inventory
from connective.pairs import Pair
from tests.toys import toy_pairs

PAPER = shipped_inventory().select("paper")


def evaluation_of(*cases):
    pairs = [Pair("犬だ。", "猫だ。", label, {"source": source}) for label, source, _ in cases]
    rows = [[shares.get(word, 0.0) for word in PAPER.words] for *_, shares in cases]
    return Evaluation("model", "natural", PAPER, pairs, np.array(rows), {})


def test_figures_on_a_case_small_enough_to_check_by_eye():
    result = evaluation_of(
        ("しかし", "a", {"しかし": 0.95, "また": 0.05}),
        ("しかし", "a", {"しかし": 0.95, "また": 0.05}),
        ("しかし", "b", {"また": 0.45, "しかし": 0.3, "だが": 0.25}),
        ("また", "b", {"しかし": 0.45, "だが": 0.3, "でも": 0.2, "また": 0.05}),
    )
    assert result.figures() == pytest.approx(
        {
            "accuracy": 2 / 4,
            "macro_accuracy": (2 / 3 + 0) / 2,
            "top3": 3 / 4,
            "top5": 1,
            "group_accuracy": 3 / 4,
            "top_word_group_accuracy": 2 / 4,
            "ece": (0.05 + 0.45) / 2,
        }
    )
    assert result.by_connective()[0] == ("しかし", 3, 2, [("また", 1)])
    assert result.majority_group_accuracy == 3 / 4
    assert [figures["accuracy"] for figures in result.by_source().values()] == [1, 0]
    assert result.confusion() == {"words": ["しかし", "また"], "counts": [[2, 1], [1, 0]]}
    assert [row["connective"] for row in result.worst_mistakes()] == ["また", "しかし"]


def test_the_interval_is_as_wide_as_the_binomial_says():
    cases = [(label, "", {"しかし": 1.0}) for label in ["しかし", "また"] * 200]
    assert evaluation_of(*cases).intervals["accuracy"] == pytest.approx([0.451, 0.549], abs=0.01)


def test_labels_outside_the_inventory_are_counted_apart(predictor):
    result = evaluate(predictor, [*toy_pairs(8), Pair("犬だ。", "猫だ。", "そのため")], "paper")
    assert (len(result.pairs), result.skipped) == (8, {"そのため": 1})


@pytest.mark.parametrize(
    ("shares", "certainty", "lead"),
    [
        ({"また": 0.6, "しかし": 0.4}, "word", "また"),
        ({"また": 0.35, "しかし": 0.33, "だが": 0.32}, "group", "しかし"),
        ({"また": 0.4, "しかし": 0.3, "だから": 0.3}, "unsure", "また"),
    ],
)
def test_a_prediction_leads_with_what_is_clear(shares, certainty, lead):
    prediction = Prediction(Pair("犬だ", "猫だ"), shares, PAPER, "model")
    assert (prediction.certainty, prediction.joined) == (certainty, f"犬だ。{lead}、猫だ")
