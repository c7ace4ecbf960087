import shutil
from dataclasses import replace

import psutil
import pytest

from connective import Predictor
from connective.inference.versions.registry import Registry
from db.jobs import JobStore
from db.transfer.importing import import_labels
from pretrain.electra.recipe import Recipe
from pretrain.jobs.launching import (
    discard_run,
    start_pretraining,
    start_retraining,
    stop_job,
)
from pretrain.jobs.runs import Runs
from tests.toys import TOY_OPTIONS, TOY_SIZES, toy_pairs, write_pairs
from ui.page.rendering import render
from workbench.models.pretraining import RunStatus
from workbench.models.retraining import Job

RECIPE = Recipe(**TOY_SIZES, steps=30)


@pytest.fixture
def jobs(store, tmp_path):
    pairs = write_pairs(tmp_path / "labels.jsonl", toy_pairs(300, しかし="だが"))
    import_labels(store, pairs)
    yield JobStore(store.database)
    JobStore(store.database).cancel()
    JobStore(store.database).pause("p1")


def test_retrain_goes_first_and_the_pretraining_then_goes_on(
    store, jobs, settings, tiny, wait_until
):
    runs = Runs(settings)
    first = start_pretraining(store.database, runs.from_store(store, replace(RECIPE, steps=10**6)))
    wait_until(lambda: jobs.get(first).stage == "pretraining")

    retraining = start_retraining(store.database, live=tiny)
    assert jobs.get(first).state == "paused"
    wait_until(lambda: jobs.recent(1)[0].id > retraining)
    assert [(job.kind, job.state) for job in jobs.recent(2)] == [
        ("pretrain", "running"),
        ("retrain", "passed"),
    ]

    stop_job(store.database, start_retraining(store.database, live=tiny))
    assert [job.state for job in jobs.recent(3)] == ["running", "cancelled", "paused"]

    killed = start_retraining(store.database, live=tiny)
    psutil.Process(jobs.get(killed).pid).kill()
    wait_until(lambda: jobs.recent(1)[0].id > killed)
    assert [job.state for job in jobs.recent(2)] == ["running", "interrupted"]
    discard_run(store.database, "p1")
    assert (jobs.recent(1)[0].state, runs.names()) == ("paused", [])


def test_a_pretrained_model_becomes_a_version_that_stands_alone(
    store, jobs, settings, tsunagi, predictor, text
):
    registry = Registry(settings)
    replace(predictor.version, head=predictor.scorer().head).save(registry.next_folder())
    registry.activate("v1")
    said = tsunagi("pretrain", text, *TOY_OPTIONS, "--steps", 30, "--teach").stdout

    # It beats the live model on the labels, but knows only the toy language.
    assert registry.notes("v2").scores["accuracy"] > 0.6  # chance is 0.25
    assert said.startswith("v2 did not go live") and "worse at telling the groups apart" in said
    assert said.endswith("tsunagi activate v2\n")

    assert "since been deleted" not in " ".join(tsunagi("versions").stdout.split())
    learned = next(iter(store.current(split="train")))
    store.delete(learned.pair_id, "boss", is_admin=True)
    assert "since been deleted" in " ".join(tsunagi("versions").stdout.split())

    discard_run(store.database, "p1")
    Predictor.load("v2").version.save(registry.next_folder())
    shutil.rmtree(settings.models / "v2")
    assert Predictor.load("v3").predict("皿は安い", "鍵は高い").top == "だが"


def test_a_run_that_would_fail_again_offers_no_resume(store, jobs, settings, wait_until):
    """As an earlier release left one, having checked nothing before it began."""
    runs = Runs(settings)
    name = runs.from_store(store, RECIPE)
    (runs.text(name) / "excerpts.jsonl").write_text('{"text": "雨だ。"}', encoding="utf-8")
    job_id = start_pretraining(store.database, name)
    wait_until(lambda: jobs.get(job_id).state != "running")
    status = RunStatus(name, RECIPE, False, Job.of(jobs.get(job_id)), [])
    shown = render("pretraining", "en", state={}, runs=[status], is_busy=False, news=None)
    assert "has 3 characters" in shown and "Delete" in shown and "Resume" not in shown


def test_held_out_labels_stay_out_of_the_stored_corpus(store, jobs, settings):
    runs = Runs(settings)
    text = (runs.text(runs.from_store(store, RECIPE)) / "excerpts.jsonl").read_text(
        encoding="utf-8"
    )
    for pair in toy_pairs(300, しかし="だが"):
        assert (f"{pair.first}{pair.connective}、{pair.second}" in text) == (pair.split == "train")
    assert text.count("\n") == sum(pair.split == "train" for pair in toy_pairs(300))
