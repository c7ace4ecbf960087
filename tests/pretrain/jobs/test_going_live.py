"""When a pretrained version replaces the live one, and what its run says of that later."""

from dataclasses import replace

import pytest

from connective.errors import Message
from connective.inference.versions.notes import Pretrained
from connective.inference.versions.registry import Registry
from connective.pairs.pair import Pair
from db.jobs import FineTuneOptions, JobStore, PretrainOptions, RetrainOptions, finish, options_of
from db.labels.label import Label
from db.schema import JobRow
from db.transfer.importing import import_labels
from pretrain.electra.recipe import Recipe
from pretrain.jobs import worker
from pretrain.jobs.launching import live_after
from pretrain.jobs.runs import Runs
from pretrain.retrain import fine_tune
from pretrain.retrain.verdict import GateVerdict
from pretrain.training.stages import Stage
from tests.toys import TOY_SIZES, toy_pairs, write_pairs
from workbench.bench import Workbench
from workbench.models import pretraining


@pytest.fixture
def registry(predictor, settings):
    registry = Registry(settings)
    replace(predictor.version, head=predictor.scorer().head).save(registry.next_folder())
    registry.activate("v1")
    return registry


@pytest.fixture
def teach(store, registry, predictor, settings, monkeypatch, tmp_path):
    """Run p1's fine-tuning here, with a gate that finds it better on `held_out` pairs."""
    import_labels(store, write_pairs(tmp_path / "labels.jsonl", toy_pairs(80)))
    runs, jobs = Runs(settings), JobStore(store.database)
    runs.from_store(store, Recipe(**TOY_SIZES))

    def run(held_out, live="v1", meanwhile=lambda: None):
        scores = {"labels": 80, "held_out": held_out, "accuracy": 1, "live_accuracy": 0}
        version = replace(
            predictor.version, head=predictor.scorer().head, notes=Pretrained(scores=scores)
        )
        monkeypatch.setattr(fine_tune, "fine_tune", lambda *_: (version, GateVerdict(scores, [])))
        runs.record("p1").work.mkdir(exist_ok=True)
        job_id = jobs.create(FineTuneOptions(run="p1", live=live, stamp=registry.stamp()))
        meanwhile()
        worker.run(store.database, job_id)
        return jobs.get(job_id).outcome_en

    return run


@pytest.mark.parametrize(("held_out", "live"), [(4, "v1"), (99, "v1"), (100, "v2")])
def test_it_takes_a_hundred_pairs_to_replace_the_live_version(teach, registry, held_out, live):
    assert ("the choice is yours" in teach(held_out)) == (live == "v1")
    assert registry.live() == live


def test_it_replaces_no_version_that_it_was_not_compared_with(teach, registry, tiny):
    assert "your live v1 may be better" in teach(100, live=tiny)
    overtaken = teach(100, meanwhile=lambda: registry.activate("v2"))
    assert ("Another model was activated" in overtaken, registry.live()) == (True, "v2")


def test_the_verdict_outlasts_later_jobs_but_not_its_truth(teach, registry, store, settings):
    bench, jobs = Workbench.for_operator(settings), JobStore(store.database)

    def shown():
        [run] = pretraining.list_runs(bench)
        return run.verdict.en, run.offered

    said = teach(4)
    jobs.stop(jobs.create(RetrainOptions()))
    assert shown() == (said, "v2")
    pretraining.fine_tune_run(bench, "p1", shown=0)  # from a tab that never saw that job
    assert jobs.running() is None
    registry.activate("v2")
    assert shown()[0].startswith("v2 is live. Of 4 pairs") and shown()[1] is None
    registry.roll_back("v1")
    assert shown()[0].startswith("v2 is no longer live. Of 4 pairs")
    registry.activate("v1")
    assert shown()[0].startswith("v2 is no longer live. Of 4 pairs")
    registry.delete("v2")
    assert shown() == ("Its version, v2, has been deleted.", None)


def test_a_lack_of_pairs_is_told_until_the_labels_change(teach, registry, store, settings):
    bench, jobs = Workbench.for_operator(settings), JobStore(store.database)
    options = FineTuneOptions(run="p1", stamp=registry.stamp(), last_event=store.last_event())
    with jobs.changing(jobs.create(options)) as job:
        job.stage = Stage.MINING
        finish(job, "failed", Message("Add labels.", "ラベルを増やしてください。"))
    assert pretraining.list_runs(bench)[0].verdict.en == "Add labels."
    store.save(Label(Pair("犬だ。", "猫だ。"), "また"))
    assert pretraining.list_runs(bench)[0].verdict is None


def test_an_activation_during_a_pretraining_ends_its_override(store, registry):
    options = PretrainOptions(run="p1", override="fast", last_activation=registry.last_activation())
    assert live_after(store.database, options) == "fast"
    registry.activate("v1")
    assert live_after(store.database, options) == "v1"


def test_the_options_of_earlier_releases_are_read():
    common = {"run": None, "displaced": None, "not_leading": [22]}
    old = common | {"model": "compact", "live": "v1", "last_event": 6, "stand_in": True}
    assert options_of(JobRow(kind="retrain", options=old)) == RetrainOptions(
        start="compact", live="v1", last_event=6, not_leading=[22]
    )
    old = common | {"run": "p1", "served": "fast"}
    assert options_of(JobRow(kind="pretrain", options=old)).override == "fast"
