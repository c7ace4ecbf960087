import socket
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from transformers import AutoModel, AutoModelForMaskedLM, pipeline

from connective import Predictor, TsunagiError
from connective.evaluation import evaluate
from pretrain.electra.recipe import OBJECTIVES, Recipe
from pretrain.electra.record import Record, stall
from pretrain.electra.run import pretrain
from pretrain.electra.tokenizer import MASK
from tests.toys import TOY_OPTIONS, TOY_SIZES, toy_pairs, write_pairs

# At λ = 50 the masked losses need thousands of steps to move.
RECIPE = Recipe(**TOY_SIZES, steps=300, rtd_weight=2)
APP = Path(__file__).parents[3] / "app.py"


@pytest.fixture(scope="module")
def pretrained(text, tmp_path_factory):
    runs = {}

    def get(objective):
        if objective not in runs:
            recipe = replace(RECIPE, objective=objective)
            runs[objective] = pretrain(
                [text], recipe, tmp_path_factory.mktemp(objective), lambda *_: None
            )
        return runs[objective]

    return get


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_it_learns_from_context(pretrained, objective):
    history = pretrained(objective).record.history()[-20:]
    mean = {name: sum(point[name] for point in history) / 20 for name in history[0]}
    for name in {"generator", "mlm"} & mean.keys():
        assert mean[name] < mean["unigram"] - 0.6
    if objective != "mlm":
        assert mean["precision"] > 0.5 and mean["recall"] > 0.05


@pytest.mark.parametrize("objective", ["mlm", "hybrid", "split", "corrective"])
def test_the_folder_is_a_standard_masked_language_model(pretrained, objective):
    run, text = pretrained(objective), "傘は安い。[MASK]、本は高い。"
    folder, ids = run.record.folder, run.corpus.tokenizer(text, return_tensors="pt").input_ids
    _, report = AutoModelForMaskedLM.from_pretrained(folder, output_loading_info=True)
    assert not report["missing_keys"] and not report["unexpected_keys"]
    networks = run.networks.cpu()
    trained = networks.restore(networks.read(ids), ids == MASK)[0].softmax(0)
    for answer in pipeline("fill-mask", str(folder))(text):
        assert answer["score"] == pytest.approx(trained[answer["token"]].item(), abs=1e-3)


@pytest.mark.parametrize("tokenizer", ["mecab", "sentencepiece"])
def test_electras_encoder_serves_too(tsunagi, text, tmp_path, tokenizer, caplog):
    options = "--encoder", "electra", "--tokenizer", tokenizer, "--steps", 3
    result = tsunagi("pretrain", text, *TOY_OPTIONS, *options, "--out", tmp_path / "model")
    assert "isn't using context" in result.stderr
    assert len(pipeline("fill-mask", str(tmp_path / "model"))("傘は[MASK]。")) == 5
    predictor = Predictor.load(tmp_path / "model")
    assert predictor.scorer().lexicon.is_one_token.sum() >= 21
    assert len(predictor.predict("傘は安い" * 30, "本は高い", "paper").probabilities) == 21
    assert "int8" not in caplog.text


def test_rtd_serves_only_once_it_is_fine_tuned(pretrained, tsunagi, tmp_path):
    folder = pretrained("rtd").record.folder
    assert not AutoModel.from_pretrained(folder, output_loading_info=True)[1]["missing_keys"]
    with pytest.raises(TsunagiError, match="Fine-tune it first"):
        Predictor.load(folder)
    pairs = write_pairs(tmp_path / "pairs.jsonl", toy_pairs(400))
    options = "--whole", "--epochs", 15, "--work", tmp_path / "work", "--out", tmp_path / "built"
    assert tsunagi("build", pairs, "--base", folder, *options).returncode == 0
    (tmp_path / "work").rename(tmp_path / "gone")
    moved = (tmp_path / "built").rename(tmp_path / "moved")
    unseen = [pair for pair in toy_pairs(400) if pair.split == "test"]
    assert evaluate(Predictor.load(moved), unseen).figures()["accuracy"] > 0.95


def test_a_run_killed_and_resumed_ends_like_one_left_alone(
    tsunagi, python, text, tmp_path, wait_until
):
    # ELECTRA's encoder has dropout, whose draws must be repeated too.
    command = "pretrain", text, *TOY_OPTIONS, "--encoder", "electra", "--steps", 60
    killed, alone = Record(tmp_path / "killed"), Record(tmp_path / "alone")
    process = python(APP, *command, "--checkpoint-seconds", 0, "--out", killed.folder)
    wait_until(lambda: len(killed.history()) > 5)
    process.kill()
    process.wait()
    assert 5 <= torch.load(killed.work / "checkpoint.pt")[0] < 60 and not killed.is_finished

    for record in killed, alone:
        assert tsunagi(*command, "--out", record.folder).returncode == 0
    weights = [(record.folder / "model.safetensors").read_bytes() for record in (killed, alone)]
    assert weights[0] == weights[1]
    assert [point["step"] for point in killed.history()] == list(range(1, 61))


TWO_PROCESSES = """
import sys, torch
from pathlib import Path
from pretrain.electra.recipe import Recipe
from pretrain.electra.run import pretrain
from tests.toys import TOY_SIZES

text, out = map(Path, sys.argv[1:])
for objective in "rtd", "split":
    recipe = Recipe(**TOY_SIZES, objective=objective, steps=4)
    run = pretrain([text], recipe, out / objective, lambda *_: None)
    batches = torch.cat([run.batch_at(step) for step in range(4)])
    file = out / f"{objective}-{run.processes.process_index}.pt"
    torch.save((run.networks.state_dict(), batches), file)
run.processes.end_training()
"""


def test_two_processes_keep_equal_weights_and_read_different_data(python, text, tmp_path):
    (tmp_path / "script.py").write_text(TWO_PROCESSES)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", 2
    assert (
        python(*launch, "--main_process_port", port, tmp_path / "script.py", text, tmp_path).wait()
        == 0
    )
    for objective in "rtd", "split":
        (first, read), (second, also_read) = (
            torch.load(tmp_path / f"{objective}-{n}.pt") for n in (0, 1)
        )
        assert all(first[name].equal(second[name]) for name in first)
        assert not set(map(tuple, read.tolist())) & set(map(tuple, also_read.tolist()))
        assert Record(tmp_path / objective).is_finished


def test_a_stall_is_reported_early_but_not_during_the_warm_up():
    def warns(step, loss):
        return bool(stall({"step": step, "generator": 6.0, "mlm": loss, "unigram": 7.55}, Recipe()))

    assert [warns(100, 7.5), warns(800, 7.5), warns(800, 6.1)] == [False, True, False]


def test_mistakes_are_named_and_harm_nothing(tsunagi, pretrained, text, tmp_path):
    (tmp_path / "short.txt").write_text("雨が降った。", encoding="utf-8")
    out, taken = ("--out", tmp_path / "model"), pretrained("hybrid").record.folder
    for arguments, cause in [
        ((tmp_path / "short.txt", *out), "has 6 characters"),
        ((tmp_path / "missing.txt", *out, "--steps", 7), "missing.txt"),
        ((text, *out, "--width", 100), "multiple of 64"),
        ((text, *out, "--mu", "nan"), "must be from"),
        ((text, "--out", text / "model"), "inside the corpus"),
        ((text, "--out", tmp_path), "isn't an empty folder"),
        ((text, *TOY_OPTIONS, "--out", taken), "a run with steps 300"),
    ]:
        result = tsunagi("pretrain", *arguments)
        assert result.returncode == 1 and cause in result.stderr.splitlines()[-1]
