import shutil
from dataclasses import replace

import torch
from transformers import AutoModelForMaskedLM

from connective import Predictor
from connective.evaluation import evaluate
from connective.inference.versions.version import Version
from pretrain.building.training_data import gather
from pretrain.retrain.learning import retrain
from pretrain.retrain.training_labels import training_events
from tests.toys import toy_pairs, write_pairs


def test_the_test_split_has_no_say_in_the_frequencies(tmp_path):
    pairs = toy_pairs(400)
    changed = [replace(p, connective="実は") if p.split == "test" else p for p in pairs]
    one, other = (gather([write_pairs(tmp_path / "a.jsonl", each)]) for each in (pairs, changed))
    assert one.frequency == other.frequency


def test_a_work_folder_is_reused_only_for_the_same_inputs(tsunagi, tiny, tmp_path):
    base, pairs = shutil.copytree(tiny, tmp_path / "base"), toy_pairs(100)

    def build(pairs):
        options = "--base", base, "--epochs", 1, "--work", tmp_path / "w", "--out", tmp_path / "out"
        result = tsunagi("build", write_pairs(tmp_path / "a.jsonl", pairs), *options)
        assert result.returncode == 0
        return "Training:" in result.stderr

    assert build(pairs) and not build(pairs)
    # The same number of each label, on other pairs.
    a, b = (
        next(p for p in pairs if (p.split, p.connective) == ("train", w))
        for w in ("また", "だから")
    )
    swapped = {a.key: b.connective, b.key: a.connective}
    assert build([replace(p, connective=swapped.get(p.key, p.connective)) for p in pairs])
    model = AutoModelForMaskedLM.from_pretrained(tiny)
    model.bert.encoder.layer[0].output.dense.weight.data *= 2
    model.save_pretrained(base)
    assert build(pairs)


def test_a_whole_model_goes_on_from_a_version_and_its_teacher(tsunagi, tiny, tmp_path):
    pairs = write_pairs(tmp_path / "a.jsonl", toy_pairs(200, しかし="だが"))
    common = "build", pairs, "--work", tmp_path / "w"
    tsunagi(*common, "--base", tiny, "--epochs", 0, "--out", tmp_path / "a")
    taught = "--start", tmp_path / "a", "--teacher", tmp_path / "a", "--taught", 0
    tsunagi(*common, *taught, "--whole", "--epochs", 1, "--rate", 1e-9, "--out", tmp_path / "b")
    assert Predictor.load(tmp_path / "b").predict("皿は安い", "鍵は高い").top == "だが"
    first, second = (Version.load(tmp_path / name) for name in "ab")
    assert second.spec.bundled and second.notes.distilled_pairs == first.notes.training_pairs
    scored = evaluate(Predictor.load(tmp_path / "b"), toy_pairs(200, しかし="だが"))
    assert {pair.split for pair in scored.pairs} == {"test"} and scored.unrecorded is None
    assert (
        torch.cosine_similarity(first.head.weight.flatten(), second.head.weight.flatten(), 0) > 0.99
    )


def test_a_mask_rate_pretrains_in_the_same_steps_but_leaves_the_lexicon(tsunagi, tiny, tmp_path):
    pairs = write_pairs(tmp_path / "a.jsonl", toy_pairs(200, しかし="だが"))
    common = "build", pairs, "--base", tiny, "--work", tmp_path / "w", "--out", tmp_path / "a"
    assert "needs --whole" in tsunagi(*common, "--mask-rate", 0.1).stderr
    tsunagi(*common, "--mask-rate", 0.1, "--whole", "--epochs", 8)
    before, after = (Predictor.load(name, precision="fp32") for name in (tiny, tmp_path / "a"))
    assert after.predict("皿は安い", "鍵は高い").top == "だが"

    def change_in(tokens):
        old, new = (
            torch.column_stack(each.encoder.decoder_rows(tokens)).half() for each in (before, after)
        )
        return (new - old).abs().amax(1)

    assert not change_in(sorted(after.scorer().lexicon.tokens)).any()
    assert change_in(after.encoder.layout.pieces("皿鍵")).all()


def test_a_build_overwrites_nothing_but_an_earlier_build(tsunagi, tiny, tmp_path, store):
    pairs = write_pairs(tmp_path / "a.jsonl", toy_pairs(100))
    tsunagi("import", pairs)
    retrain(Predictor.load(tiny), training_events(store))[0].save(tmp_path / "retrained")
    (mine := tmp_path / "project/encoder/mine.py").parent.mkdir(parents=True)
    mine.touch()
    command = (
        "build",
        pairs,
        "--base",
        tiny,
        "--whole",
        "--epochs",
        1,
        "--work",
        tmp_path / "project",
    )
    for out in pairs, tmp_path / "retrained", tmp_path / "project":
        [said] = tsunagi(*command, "--out", out).stderr.splitlines()
        assert "Choose another --out" in said
    assert tsunagi(*command, "--out", tmp_path / "new").returncode == 0 and mine.exists()
