import json
import random

import pytest

from connective import TsunagiError
from pretrain.electra.recipe import PRESETS, Recipe
from pretrain.experiments import study
from pretrain.experiments.findings import summarise
from pretrain.experiments.study import Design
from pretrain.experiments.tasks import read_task
from tests.toys import TOY_OPTIONS, TOY_SIZES, toy_pairs, write_pairs


def test_every_arm_costs_the_same():
    arms = Design(PRESETS["small"], None).arms()
    costs = [recipe.steps * recipe.operations_per_step for recipe in arms.values()]
    assert max(costs) / min(costs) < 1.001
    assert arms["mlm"].steps > arms["split"].steps > arms["rtd"].steps > arms["hybrid"].steps


def test_an_interval_covers_the_examples_and_the_seeds():
    row = [n % 2 == 0 for n in range(400)]
    steady = summarise([row] * 3)
    assert (steady["low"], steady["high"]) == pytest.approx((0.451, 0.549), abs=0.006)
    unsteady = summarise([row, [True] * 400, [False] * 400])
    assert unsteady["high"] - unsteady["low"] > 0.5
    assert summarise([row] * 3, minus=[row] * 3) == {"mean": 0, "low": 0, "high": 0}


def test_a_study_writes_the_papers_tables_and_resumes(tsunagi, text, tmp_path, settings):
    pairs, out = write_pairs(tmp_path / "<b>.jsonl", toy_pairs(100)), tmp_path / "first"
    sizes = "--steps", 4, "--grid-steps", 1, "--snapshots", 2, "--seeds", 1, "--epochs", 4
    command = "study", text, *TOY_OPTIONS, *sizes, "--task", pairs, "--out", out
    first = tsunagi(*command)
    results = json.loads((out / "results.json").read_text(encoding="utf-8"))
    assert [arm["name"] for arm in results["arms"]] == [
        "none",
        "mlm",
        "rtd",
        "hybrid",
        "split",
        "corrective",
        "hybrid-all",
    ]
    assert len(results["grid"]) == 16
    assert [point["step"] for point in results["arms"][3]["curve"]] == [2, 4]
    assert all(
        arm["accuracy"]["<b>"]["mean"] > results["tasks"][0]["majority"] for arm in results["arms"]
    )
    assert "<th>&lt;b&gt;</th>" in (out / "report.html").read_text(encoding="utf-8")
    assert (settings.studies / "first.json").read_bytes() == (out / "results.json").read_bytes()

    split = results["arms"][4]
    for file in (out / "split").glob("hits-*"):
        if len(json.loads(file.read_text())) == results["tasks"][0]["test"]:
            file.unlink()
    again = tsunagi(*command)
    assert again.stdout == first.stdout
    assert [line for line in again.stderr.splitlines() if "ing " in line] == [
        f"Fine-tuning split on <b> at {split['rate']:g}: 0 of 1"
    ]


def test_each_model_chooses_its_rate_without_the_test_examples(text, tmp_path, monkeypatch):
    task = read_task(write_pairs(tmp_path / "a.jsonl", toy_pairs(100)))
    validation = task.validation()
    assert sorted(validation.train + validation.test) == sorted(task.train)
    assert len(validation.test) == len(task.train) // 5

    # One rate learns nothing, and one wrecks the weights.
    monkeypatch.setattr(study, "candidate_rates", lambda _: [1e-9, 0.005, 1e3])
    design = Design(Recipe(**TOY_SIZES, steps=1), None, seeds=1, epochs=4, snapshots=1)
    findings = study.run_study([text], [task], design, tmp_path / "out", lambda *_: None)
    assert {arm["rate"] for arm in findings["arms"]} == {0.005}


def reviews():
    lot = random.Random(0)
    return [
        (f"r{n}", str(lot.randrange(-1, 2)), f"{n}階の部屋でした。", "test" if n % 4 else "train")
        for n in range(60)
    ]


@pytest.mark.parametrize(
    ("name", "header", "encoding"),
    [
        ("a.tsv", [], "utf-8"),
        ("a.tsv", [("id", "Label", "本文", "split")], "utf-16"),
        ("a.csv", [], "cp932"),
        ("a.csv", [("ホテルの評判",), ("id", "ラベル", "text", "split")], "utf-8-sig"),
    ],
)
def test_a_task_reads_the_same_with_or_without_a_header(tmp_path, name, header, encoding):
    delimiter = "\t" if name.endswith("tsv") else ","
    lines = (delimiter.join(row) + "\r\n" for row in [*header, *reviews()])
    (tmp_path / name).write_bytes("".join(lines).encode(encoding))
    task = read_task(tmp_path / name)
    for examples, split in (task.train, "train"), (task.test, "test"):
        assert {(e.label, e.text) for e in examples} == {r[1:3] for r in reviews() if r[3] == split}


def test_columns_that_could_each_be_the_label_need_a_header(tmp_path):
    lines = (f"{n % 2}\t{n // 30}\t{n}階の部屋でした。\n" for n in range(60))
    (tmp_path / "a.tsv").write_text("".join(lines), encoding="utf-8")
    with pytest.raises(TsunagiError, match="no column named text or label"):
        read_task(tmp_path / "a.tsv")


def test_a_test_file_is_never_trained_on(tmp_path):
    pairs = toy_pairs(200)
    test = [pair for pair in pairs[:50] if pair.connective != "また"]
    task = read_task(
        write_pairs(tmp_path / "a.jsonl", pairs), write_pairs(tmp_path / "b.jsonl", test)
    )
    assert not set(task.train) & set(task.test)
    assert set(task.labels) == {"しかし", "だから", "例えば"}
