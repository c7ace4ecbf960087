import json
import random
from pathlib import Path

import numpy as np
import pytest

from connective import TsunagiError
from pretrain.electra.recipe import PRESETS, Recipe
from pretrain.experiments import study
from pretrain.experiments.arms import Design
from pretrain.experiments.findings import conclusion, read_findings
from pretrain.experiments.intervals import summarise
from pretrain.experiments.tasks import read_task
from tests.toys import TOY_OPTIONS, TOY_SIZES, toy_pairs, write_pairs
from ui.page.rendering import render


def test_every_arm_costs_the_same():
    arms = Design(PRESETS["small"], None).arms()
    costs = [recipe.steps * recipe.operations_per_step for recipe in arms.values()]
    assert max(costs) / min(costs) < 1.001
    assert arms["mlm"].steps > arms["split"].steps > arms["rtd"].steps > arms["hybrid"].steps


def test_an_interval_covers_the_examples_and_the_runs():
    row = [n % 2 for n in range(400)]
    steady = summarise(np.array([row] * 3))
    assert (steady["low"], steady["high"]) == pytest.approx((0.451, 0.549), abs=0.002)
    assert summarise(np.zeros((3, 400))) == {"mean": 0, "low": 0, "high": 0}


def test_an_interval_from_three_runs_holds_the_truth_as_often_as_it_says():
    lot = np.random.default_rng(0)

    def holds():
        chances = 0.6 + lot.normal(0, 0.05, (3, 1)) + lot.normal(0, 0.1, (1, 300))
        interval = summarise((lot.random((3, 300)) < chances).astype(float))
        return interval["low"] < 0.6 < interval["high"]

    assert 0.92 < np.mean([holds() for _ in range(500)]) < 0.99


@pytest.mark.parametrize(
    ("pretrainings", "low", "said", "order"),
    [
        (1, 0.01, "pretrained once", []),
        (3, -0.01, "can't rank", []),
        (3, 0.01, "Pretraining beats none", ["rtd", "mlm"]),
    ],
)
def test_objectives_are_ranked_only_once_pretraining_beats_none(pretrainings, low, said, order):
    gain = {"mean": 0.03, "low": low, "high": 0.05}
    arms = [
        {"name": name, "overall": {"mean": mean}, "against_none": gain}
        for name, mean in [("none", 0.5), ("mlm", 0.53), ("rtd", 0.6), ("rtd-long", 0.7)]
    ]
    concluded = conclusion({"design": {"pretrainings": pretrainings}, "arms": arms})
    assert said in concluded.said.en and [arm["name"] for arm in concluded.ranked] == order


def test_a_study_writes_the_papers_tables_and_resumes(tsunagi, text, tmp_path, settings):
    pairs, out = write_pairs(tmp_path / "<b>.jsonl", toy_pairs(100)), tmp_path / "first"
    sizes = "--steps", 4, "--grid-steps", 1, "--snapshots", 2, "--pretrainings", 2, "--size", 16
    arms = "--objective", "rtd", "--longest-rtd", 2
    command = "study", text, *TOY_OPTIONS, *sizes, *arms, "--task", pairs, "--out", out
    first = tsunagi(*command)
    results = json.loads((out / "results.json").read_text(encoding="utf-8"))
    arms = {arm["name"]: arm for arm in results["arms"]}
    assert list(arms) == ["none", "mlm", "rtd", "rtd-long"]
    assert arms["rtd-long"]["steps"] == 2 * arms["rtd"]["steps"]
    faced, weak = (out / run / "generator" for run in ("rtd-x2-seed1", "rtd-generator"))
    assert (faced / "model.safetensors").read_bytes() == (weak / "model.safetensors").read_bytes()
    assert len(results["grid"]) == 16 and len(arms["rtd"]["curve"]) == 2
    weights = [(out / name / "model.safetensors").read_bytes() for name in ("mlm", "mlm-seed1")]
    assert weights[0] != weights[1]

    *labelled, cloze = results["measures"]
    assert [(m["examples"], m["mode"]) for m in labelled] == [
        (size, mode) for size in (16, results["tasks"][0]["train"]) for mode in ("frozen", "tuned")
    ]
    majority = results["tasks"][0]["majority"]
    assert all(a["mean"] > majority for m in labelled for a in m["accuracy"].values())
    assert (cloze["mode"], list(cloze["accuracy"])) == ("cloze", ["none", "mlm"])
    report = (out / "report.html").read_text(encoding="utf-8")
    assert "<th>&lt;b&gt;</th>" in report and 'id="too-early"' in report
    assert (settings.studies / "first.json").read_bytes() == (out / "results.json").read_bytes()

    next((out / "rtd-seed1").glob("hits-*")).unlink()
    again = tsunagi(*command)
    assert again.stdout == first.stdout
    [redone] = [line for line in again.stderr.splitlines() if "ing " in line]
    assert redone.startswith("Training (rtd-seed1 on <b>")


def test_each_model_chooses_its_rates_without_the_test_examples(text, tmp_path, monkeypatch):
    task = read_task(write_pairs(tmp_path / "a.jsonl", toy_pairs(100)))
    validation = task.validation()
    assert sorted(validation.train + validation.test) == sorted(task.train)
    assert len(validation.test) == len(task.train) // 5

    # One rate learns nothing, and one wrecks the weights.
    monkeypatch.setattr(study, "candidate_rates", lambda _: [1e-9, 0.005, 1e3])
    monkeypatch.setattr("pretrain.experiments.arms._RATE_FACTORS", [1e-4, 1, 1e3])
    recipe = Recipe(**TOY_SIZES, steps=60)
    design = Design(recipe, None, snapshots=1, pretrainings=1, sizes=(), objectives=())
    findings = study.run_study([text], [task], design, tmp_path / "out", lambda *_: None)
    none, mlm = findings["arms"]
    assert none["tuning_rates"] == mlm["tuning_rates"] == [0.005]
    assert mlm["pretraining_rate"] == recipe.rate


def test_findings_of_the_first_format_are_still_shown():
    findings = read_findings(Path(__file__).parent / "findings-format-1.json")
    report = render("study", "en", study=findings, conclusion=conclusion(findings))
    for arm in json.loads((Path(__file__).parent / "findings-format-1.json").read_text())["arms"]:
        assert f"{arm['accuracy']['toys']['mean']:.3f}" in report
    assert "pretrained once" in report and 'id="ranking"' not in report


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


def test_a_cap_keeps_a_single_files_mix_of_labels(tmp_path):
    pairs = toy_pairs(500, だから="しかし", また="しかし")
    task = read_task(write_pairs(tmp_path / "a.jsonl", pairs), most=100)
    assert 65 < sum(example.label == "しかし" for example in task.train) < 85


def test_a_test_file_is_never_trained_on(tmp_path):
    pairs = toy_pairs(200)
    test = [pair for pair in pairs[:50] if pair.connective != "また"]
    task = read_task(
        write_pairs(tmp_path / "a.jsonl", pairs), write_pairs(tmp_path / "b.jsonl", test)
    )
    assert not set(task.train) & set(task.test)
    assert set(task.labels) == {"しかし", "だから", "例えば"}
