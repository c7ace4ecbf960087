import shutil
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForMaskedLM, AutoTokenizer

from connective import Predictor
from connective.inference.versions.registry import Registry
from pretrain.electra.recipe import OBJECTIVES, Recipe
from pretrain.electra.record import Record
from pretrain.electra.run import Run, pretrain
from pretrain.electra.start import adaptation_of, load_start
from pretrain.electra.tokenizer import MASK
from tests.toys import TOY_SIZES, build_tiny_xlm_r, toy_pairs, write_pairs

SHORT = {"length": 32, "batch": 8, "rate": 0.003}


def quietly(*_):
    pass


@pytest.fixture(scope="module")
def xlm_r(tmp_path_factory):
    return str(build_tiny_xlm_r(tmp_path_factory.mktemp("xlm-r")))


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_any_objective_goes_on_from_a_model_that_has_no_generator(objective, tiny, text, tmp_path):
    recipe = replace(adaptation_of(tiny), objective=objective, steps=30, **SHORT)
    history = pretrain([text], recipe, tmp_path / "run", quietly).record.history()
    assert history[-1]["loss"] < 0.9 * history[0]["loss"]


@pytest.mark.parametrize("adapters", [False, True])
def test_it_scores_the_texts_pieces_as_the_model_itself_does(adapters, xlm_r, text, tmp_path):
    """XLM-R numbers its special tokens otherwise, and has a head of its own kind."""
    recipe = replace(adaptation_of(xlm_r), adapters=adapters, steps=1, **SHORT)
    corpus = pretrain([text], recipe, tmp_path / "run", quietly).corpus
    networks = Run(corpus, recipe, Record(tmp_path / "run")).networks.eval()
    ids = corpus.sequences(0, 2, 32, 0).index_fill(1, torch.tensor(5), MASK)
    assert corpus.tokenizer.decode(corpus.pieces[ids[0, [0, 5, -1]]]) == "<s><mask></s>"
    stock = AutoModelForMaskedLM.from_pretrained(xlm_r)(corpus.pieces[ids]).logits
    ours = networks.restore(networks.read(ids), ids == MASK)
    torch.testing.assert_close(ours, stock[:, 5][:, corpus.pieces], atol=1e-4, rtol=0)


def test_a_large_model_gets_adapters_that_a_build_goes_on_from(tsunagi, xlm_r, text, tmp_path):
    run, built = tmp_path / "run", tmp_path / "built"
    options = "--from", xlm_r, "--adapters", "--steps", 3, "--length", 32, "--out", run
    assert "adapters are in" in tsunagi("pretrain", text, *options).stdout
    assert not (run / "model.safetensors").exists()
    pairs = write_pairs(tmp_path / "pairs.jsonl", toy_pairs(100))
    tsunagi("build", pairs, "--base", run, "--epochs", 0, "--work", tmp_path / "w", "--out", built)
    version, trained = Predictor.load(built).version, load_file(Record(run).adapters)
    assert version.spec.base == xlm_r
    assert all(matrix.any() and matrix.equal(version.adapter[n]) for n, matrix in trained.items())


def test_a_new_generator_starts_near_the_word_frequencies(xlm_r, text, tmp_path):
    long = AutoModelForMaskedLM.from_pretrained(shutil.copytree(xlm_r, tmp_path / "long"))
    long.get_input_embeddings().weight.data *= 10
    long.save_pretrained(tmp_path / "long")
    recipe = replace(adaptation_of(str(tmp_path / "long")), steps=1, **SHORT)
    [first] = pretrain([text], recipe, tmp_path / "run", quietly).record.history()
    assert first["generator"] < first["unigram"] + 2


def test_the_size_decides_on_adapters(tmp_path, xlm_r):
    config = AutoModelForMaskedLM.from_pretrained(xlm_r).config
    config.update({"hidden_size": 768, "num_hidden_layers": 12})
    config.save_pretrained(tmp_path)
    assert adaptation_of(str(tmp_path)).adapters and not adaptation_of(xlm_r).adapters
    assert adaptation_of(xlm_r, adapters=True).rate == adaptation_of(str(tmp_path)).rate
    assert adaptation_of(str(tmp_path), adapters=False).rate == adaptation_of(xlm_r).rate


def test_a_finished_run_hands_on_its_generator(text, tmp_path):
    first = pretrain([text], Recipe(**TOY_SIZES, steps=3), tmp_path / "first", quietly)
    recipe = replace(adaptation_of(str(tmp_path / "first")), steps=1, length=32, rate=1e-9)
    second = pretrain([text], recipe, tmp_path / "second", quietly)
    torch.testing.assert_close(*(run.networks.generator.state_dict() for run in (first, second)))


def test_a_run_keeps_the_head_of_a_version_that_is_then_deleted(
    tsunagi, predictor, settings, text, tmp_path
):
    head = predictor.scorer().head
    replace(predictor.version, head=head).save(Registry(settings).next_folder())
    assert tsunagi("pretrain", text, "--from", "v1", "--out", tmp_path / "run").returncode == 0
    shutil.rmtree(settings.models / "v1")
    start = load_start(str(tmp_path / "run"))
    assert start.head.bias.equal(head.bias) and start.spec.base == str(tmp_path / "run")
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "run")
    assert tokenizer.unk_token_id not in tokenizer("鰻と😀")["input_ids"]


def test_a_run_outlives_a_change_of_its_start_and_is_never_overwritten(
    tsunagi, predictor, xlm_r, text, tmp_path
):
    start, run = tmp_path / "start", Record(tmp_path / "run")
    command = "pretrain", text, "--from", start, "--steps", 2, "--out", run.folder
    for model in predictor, Predictor.load(xlm_r, precision="fp32"):
        replace(model.version, head=model.scorer().head).save(start)
        assert tsunagi(*command).returncode == 0
    shutil.rmtree(run.work)
    assert "holds a finished run" in tsunagi(*command).stderr


def test_mistakes_are_named_and_leave_nothing(tsunagi, tiny, text, tmp_path):
    (tmp_path / "short.txt").write_text("雨が降った。", encoding="utf-8")
    Record(tmp_path / "begun").begin(Recipe())
    for arguments, cause in [
        ((tmp_path / "short.txt", "--from", "compact"), "has 6 characters"),
        ((text, "--from", tmp_path / "absent"), "Can't load the model"),
        ((text, "--from", tmp_path / "begun"), "hasn't finished"),
        ((text, "--from", tiny, "--width", 64), "--width can't go with --from"),
        ((text, "--from", tiny, "--length", 512), "reads at most 94 tokens"),
        ((text, "--from", "p9"), "no pretraining run p9"),
        ((text, "--from", tmp_path), "no folder with a config.json"),
        ((text, "--adapters"), "--adapters needs"),
    ]:
        result = tsunagi("pretrain", *arguments, "--out", tmp_path / "out")
        assert result.returncode == 1 and cause in result.stderr.splitlines()[-1]
        assert not any(tmp_path.glob("out/*"))
