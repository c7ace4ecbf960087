import shutil
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from connective import Predictor, TsunagiError
from connective.formats.documents.plain import unwrapped
from connective.formats.documents.reading import Document
from connective.inference.versions.version import Version
from connective.inventories.inventory import shipped_inventory
from db.labels.label import Label
from pretrain.electra.own_text import excerpts, pairs_in
from pretrain.electra.recipe import Recipe
from pretrain.electra.run import pretrain
from pretrain.electra.start import adaptation_of
from pretrain.jobs.runs import Runs
from pretrain.retrain.deleted_labels import on_deleted_labels
from pretrain.retrain.fine_tune import fine_tune
from pretrain.retrain.gate import _could_be_chance, _worse_than_before
from pretrain.retrain.learning import retrain
from pretrain.retrain.training_labels import training_events
from tests.toys import TOY_SIZES, toy_pairs

RECIPE = Recipe(**TOY_SIZES, steps=3)
RUNNING_TEXT = [
    f"あの{pair.first}{pair.connective}、この{pair.second}"
    for pair in toy_pairs(200, しかし="だが")
]


def quietly(*_):
    pass


def written(folder, text):
    (folder / "a.txt").write_text(text, encoding="utf-8")
    return [folder / "a.txt"]


@given(st.lists(st.lists(st.lists(st.integers(1, 400), max_size=9), max_size=4), max_size=4))
def test_excerpts_keep_every_sentence_whole_and_in_order(lengths):
    whole = ["\n".join("".join("あ" * n + "。" for n in p) for p in each) for each in lengths]
    texts = [text for text, _ in excerpts(Document("", "", unwrapped(each)) for each in whole)]
    assert "".join(texts).replace("\n", "") == "".join(whole).replace("\n", "")
    assert all(text.endswith("。") and len(text) < 1010 for text in texts)


def test_a_fifth_of_one_long_paragraph_stays_unread():
    unread = [flag for _, flag in excerpts([Document("", "", unwrapped("雨が降った。" * 5000))])]
    assert sum(unread) / len(unread) == 0.2


def test_a_single_line_becomes_a_version_that_is_judged_on_unread_text(
    store, settings, predictor, tmp_path
):
    replace(predictor.version, head=predictor.scorer().head).save(tmp_path / "origin")
    recipe = replace(adaptation_of(str(tmp_path / "origin")), length=32, batch=8)
    # Every tenth pair comes twice, so some of the unread pairs have been read after all.
    text = "".join([*RUNNING_TEXT, *RUNNING_TEXT[::10]])
    runs = Runs(settings)
    name = runs.from_files(written(tmp_path, text), store, recipe)
    record, read, unread = runs.record(name), runs.text(name), runs.unread(name)
    assert record.recipe.steps < 50
    pretrain([read], record.recipe, record.folder, quietly)
    version, verdict = fine_tune(record, read, unread, predictor, [], quietly)

    seen, held = ({p.key for p in pairs_in([t], shipped_inventory())} for t in (read, unread))
    assert held & seen and held - seen
    assert verdict.scores["held_out"] == len(held - seen)
    assert verdict.scores["loss"] < verdict.scores["origin_loss"]
    version.save(tmp_path / "made")
    assert (
        len(Predictor.load(tmp_path / "made").predict("皿は安い", "鍵は高い").probabilities) > 100
    )

    training = Version.load(tmp_path / "made").training
    assert {key for key in seen | held if training.has(key)} == seen

    # As in a run of an earlier release, which read all of its text. No gate is shown a test label.
    pairs = [replace(p, first=f"あの{p.first}") for p in toy_pairs(60)]
    pairs = [pair for pair in pairs if pair.split != "dev"]
    taught = [store.save(Label(pair, pair.connective)) for pair in pairs]
    assert sum(event.split == "test" for event in taught) >= 3
    version, verdict = fine_tune(record, read, None, predictor, training_events(store), quietly)
    assert "no text that it hasn't read" in verdict.objections[0].en
    assert version.recalled_keys == {pair.key for pair in pairs}

    # Its encoder keeps a deleted label, whatever a Retrain does to the head.
    version.save(settings.models / "v1")
    assert on_deleted_labels(store) == {}
    deleted = next(event for event in taught if event.split == "train")
    store.delete(deleted.pair_id, actor="boss", is_admin=True)
    retrained, *_ = retrain(Predictor.load("v1", settings=settings), training_events(store)[:3])
    retrained.save(settings.models / "v2")
    assert set(on_deleted_labels(store)) == {"v1", "v2"}


@pytest.mark.parametrize(
    ("right", "losses", "cause"),
    [(0.4, [1, 1.2, 1.1], "fewer"), (0.6, [0.5, 2.9, 2], "chance"), (0.5, [1, 1.2, 1.1], None)],
)
def test_a_newcomer_must_be_no_less_right_and_better_beyond_chance(right, losses, cause):
    losses, live = torch.tensor(losses), torch.full((3,), 2.0)
    scores = {"accuracy": right, "live_accuracy": 0.5, "loss": losses.mean(), "live_loss": 2.0}
    objections = _worse_than_before(scores) or _could_be_chance(losses, live)
    assert [cause in objection.en for objection in objections] == ([True] if cause else [])


@pytest.mark.parametrize(
    ("text", "free", "cause"),
    [
        ("雨が降った。", 10**12, "has 6 characters"),
        ("今日は朝から雨が降っている。" * 500, 10**12, "0 pairs with a connective"),
        ("".join(RUNNING_TEXT[:60]), 10**12, "0 to check on"),
        ("".join(RUNNING_TEXT), 10**5, "MB of disk"),
    ],
    ids=["short", "no pairs", "none unread", "no disk"],
)
def test_what_would_stop_a_run_is_said_before_it_exists(
    text, free, cause, store, settings, tmp_path, monkeypatch
):
    usage = shutil.disk_usage(tmp_path)._replace(free=free)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(TsunagiError, match=cause):
        Runs(settings).from_files(written(tmp_path, text), store, RECIPE)
    assert not any(settings.pretraining.glob("*"))
