from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from connective.evaluation import Evaluation, evaluate
from connective.evaluation.comparison import on_shared_pairs, report_of
from connective.inference.result import Prediction
from connective.inventories.asking import Asking
from connective.inventories.inventory import Inventory, shipped_inventory
from connective.pairs.pair import Pair
from tests.toys import toy_pairs
from ui.page.charts import Charts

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
            "lenient_accuracy": 2 / 4,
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
    result = evaluate(
        predictor, [*toy_pairs(8), Pair("犬だ。", "猫だ。", "そのため")], Asking("paper")
    )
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


def answering(name, words):
    """Every pair's label is しかし."""
    result = evaluation_of(*(("しかし", "", {word: 1.0}) for word in words))
    return replace(result, model=name, positions=range(len(words)))


@pytest.mark.parametrize(
    ("wins", "losses", "ties", "winner", "significant", "said"),
    [
        (10, 30, 160, "b", True, "b wins, by 10.0 points"),
        (12, 8, 180, "a", False, "includes zero"),
        (4, 0, 2, "a", False, "too few pairs"),
        (3, 3, 10, None, False, "A tie"),
    ],
)
def test_the_verdict_is_by_the_pairs_on_which_they_differ(
    wins, losses, ties, winner, significant, said
):
    a = answering("a", ["しかし"] * wins + ["また"] * losses + ["しかし", "また"] * (ties // 2))
    b = answering("b", ["でも"] * wins + ["しかし"] * losses + ["しかし", "また"] * (ties // 2))
    comparison = report_of([a, b])["comparison"]
    assert (comparison["winner"], comparison["significant"]) == (winner, significant)
    assert comparison["p_value"] == pytest.approx(binomtest(wins, wins + losses).pvalue)
    assert said in comparison["verdict"]["en"]


def test_the_paired_interval_leaves_out_what_the_models_share():
    a = answering("a", ["しかし"] * 210 + ["また"] * 190)
    b = answering("b", ["しかし"] * 200 + ["また"] * 200)
    report = report_of([a, b])
    assert report["comparison"]["intervals"]["accuracy"] == pytest.approx([0.01, 0.04], abs=0.004)
    assert report["intervals"]["accuracy"][0] < report["against"]["accuracy"]


def test_both_confusion_maps_have_the_same_few_words_and_lose_no_pair():
    a, b = answering("a", PAPER.words[:12] * 2), answering("b", [*PAPER.words, *["また"] * 3])
    report = report_of([a, b])
    maps = [
        Charts("en").confusion(result, report["confusion_axis"], has_rest=True).data[0]
        for result in (report, report["against"])
    ]
    assert maps[0].x == maps[1].x == maps[0].y and len(maps[0].x) == 21
    assert [sum(map(sum, each.customdata)) for each in maps] == [24, 24]


def test_a_pair_that_one_model_skipped_counts_for_neither():
    a, b = answering("a", ["しかし", "また", "しかし"]), answering("b", ["しかし", "また"])
    a, b = on_shared_pairs([a, replace(b, positions=[0, 2])])
    assert (a.figures()["accuracy"], a.skipped, len(b.pairs)) == (1, {"しかし": 1}, 2)


def test_a_word_that_also_fits_is_counted_and_is_no_mistake(predictor):
    first, second, third, _ = pairs = toy_pairs(4)
    pairs[:3] = [
        Pair(first.first, first.second, "さて", {"also_fits": f"でも、{first.connective}"}),
        Pair(second.first, second.second, "さて", {"also_fits": [second.connective]}),
        Pair(third.first, third.second, "さて"),
    ]
    result = evaluate(predictor, pairs)
    assert (result.figures()["accuracy"], result.figures()["lenient_accuracy"]) == (1 / 4, 3 / 4)
    assert [row["first"] for row in result.worst_mistakes()] == [third.first]


def test_a_few_pairs_prove_no_perfect_score():
    right, wrong = (evaluation_of(*[("また", "", {word: 1.0})] * 4) for word in ("また", "しかし"))
    assert right.intervals["accuracy"] == pytest.approx([0.398, 1], abs=0.001)
    assert wrong.intervals["macro_accuracy"] == pytest.approx([0, 0.602], abs=0.001)
    few = Inventory(list(PAPER)[:4])
    among_four = Evaluation("m", "natural", few, [Pair("", "", few.words[0])], np.eye(1, 4), {})
    assert "top5" in among_four.trivial and "top3" not in among_four.trivial
    assert among_four.intervals["top5"] == [1, 1]
