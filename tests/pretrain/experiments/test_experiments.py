import json
from collections import Counter

import pytest

from connective import Predictor
from connective.evaluation import evaluate
from connective.pairs.pair import Pair
from pretrain.building.training_data import gather
from tests.toys import NOUNS, toy_pairs, write_pairs


@pytest.fixture
def restyled(tmp_path):
    """Labels that the tiny model gets wrong a quarter of the time."""
    return write_pairs(tmp_path / "pairs.jsonl", toy_pairs(400, しかし="だが"))


def test_a_build_never_reads_the_test_split(restyled):
    data = gather([restyled])
    assert {pair.split for pair in data.train} == {"train"}
    assert {pair.split for pair in data.even + data.natural} == {"dev"}


def test_the_teacher_answers_new_pairs_in_the_same_proportions(restyled):
    data = gather([restyled], scale=0.05)
    asked = data.for_teacher(len(data.train) // 2)
    assert not {pair.key for pair in asked} & {pair.key for pair in data.train}
    assert {pair.split for pair in asked} == {"train"}
    assert Counter(pair.connective for pair in asked * 2) == Counter(
        pair.connective for pair in data.train
    )


def test_build_makes_a_teacher_and_then_a_student_on_any_base(tsunagi, tiny, restyled, tmp_path):
    common = "build", restyled, "--base", tiny, "--work", tmp_path / "work"
    teacher, student = tmp_path / "teacher", tmp_path / "student"
    assert tsunagi(*common, "--epochs", 0, "--out", teacher).returncode == 0
    taught = "--epochs", 25, "--teacher", teacher, "--taught", 200
    assert tsunagi(*common, *taught, "--out", student).returncode == 0
    unseen = [pair for pair in toy_pairs(400, しかし="だが") if pair.split == "test"]
    for folder in teacher, student:
        assert evaluate(Predictor.load(folder), unseen).figures()["accuracy"] > 0.95
    assert all(matrix.any() for matrix in Predictor.load(student).version.adapter.values())


def test_a_head_goes_on_from_another_and_learns_from_everyday_pairs(
    tsunagi, tiny, restyled, tmp_path
):
    common = "build", restyled, "--epochs", 0, "--work", tmp_path / "work"
    assert tsunagi(*common, "--base", tiny, "--out", tmp_path / "a").returncode == 0
    pairs = [
        Pair(f"{noun}を見た。", "話は変わる。", "ところで", {"also_fits": "さて"}) for noun in NOUNS
    ]
    options = "--start", tmp_path / "a", "--everyday", write_pairs(tmp_path / "e.jsonl", pairs)
    assert tsunagi(*common, *options, "--out", tmp_path / "b").returncode == 0
    before, after = (
        Predictor.load(tmp_path / name).predict("傘を見た", "話は変わる") for name in "ab"
    )
    assert after.probabilities["ところで"] > 20 * before.probabilities["ところで"]
    assert after.probabilities["さて"] > 20 * before.probabilities["さて"]


def test_section_5_3_runs_both_arms_and_the_curve(tsunagi, tiny, restyled, tmp_path):
    options = "--size", 100, "--epochs", 60, "--curve-to", 200, "--out", tmp_path / "out"
    assert tsunagi("supervised", restyled, "--model", tiny, *options).returncode == 0
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert (results["training_pairs"], results["test_pairs"], results["sizes"]) == (
        50,
        50,
        [100, 200],
    )
    assert len(results["frozen"]) == len(results["fine_tuned"]) == 60
    assert results["fine_tuned"][-1] > results["majority"]
    assert "fine-tuned" in (tmp_path / "out/curves.html").read_text(encoding="utf-8")
