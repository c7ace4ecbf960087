"""Each button of the Train tab acts once, on what it names, and says only what is still true."""

import json
from dataclasses import replace

import pytest

from connective.errors import BusyError
from connective.inference.versions.registry import Registry
from db.jobs import JobStore
from db.labels.label import Label
from db.transfer.importing import import_labels
from pretrain.electra.recipe import Recipe
from pretrain.jobs.runs import Runs
from tests.toys import TOY_SIZES, toy_pairs, write_pairs
from ui.page.rendering import render
from ui.page.tabs.pretraining_section import PretrainingSection
from ui.page.tabs.train import TrainTab
from workbench.bench import Workbench
from workbench.models import pretraining


@pytest.fixture
def registry(predictor, settings):
    """With v1, v2 and v3, each live in turn."""
    registry = Registry(settings)
    for _ in range(3):
        folder = registry.next_folder()
        replace(predictor.version, head=predictor.scorer().head).save(folder)
        registry.activate(folder.name)
    return registry


@pytest.fixture
def bench(settings):
    return Workbench.for_operator(settings)


@pytest.fixture
def jobs(store, tmp_path):
    import_labels(store, write_pairs(tmp_path / "labels.jsonl", toy_pairs(80)))
    yield (jobs := JobStore(store.database))
    while job := jobs.running():
        jobs.stop(job.id)


@pytest.fixture
def press(bench):
    def act(action, panel=TrainTab, **fields):
        return getattr(panel(), action)({"bench": bench}, fields)

    return act


@pytest.fixture
def shown(bench):
    def draw(state):
        return render(
            "train",
            "en",
            state=state,
            project=bench.project_name,
            **TrainTab()._view(state | {"bench": bench}),
        )

    return draw


@pytest.mark.parametrize("is_served", [False, True])
def test_roll_back_goes_to_the_version_that_it_names(live, registry, bench, press, is_served):
    bench.project.live_model = live if is_served else None
    assert [press("roll_back", version="v2") for _ in range(2)] == [{}, {}]
    assert registry.history() == ["default", "v1", "v2"]
    registry.activate("v3")
    press("roll_back", version="v1")  # from a tab that last saw v2 live
    assert registry.history() == ["default", "v1"]
    press("roll_back", version="v2")  # and from one that last saw v3
    assert (registry.live(), live.predictor().name) == ("v2", "v2")
    assert press("roll_back", version="someone/model")["notice"]["is_error"]
    assert registry.live() == "v2"


def test_a_second_delete_or_activate_changes_nothing(live, registry, bench, press):
    bench.project.live_model, stamp = live, registry.stamp()
    assert [press("delete", version="v1") for _ in range(2)] == [{}, {}]
    assert press("activate", version="v3") == {}
    assert (registry.stored(), registry.stamp()) == (["v2", "v3"], stamp)  # no job is overtaken


def test_retrain_starts_one_job_and_cancel_stops_only_its_own(registry, jobs, press, shown):
    assert [press("retrain") for _ in range(2)] == [{}, {}]
    assert [(job.id, job.state) for job in jobs.recent()] == [(1, "running")]
    press("cancel", job="1")
    press("retrain")
    press("cancel", job="1")
    assert [job.state for job in jobs.recent()] == ["running", "cancelled"]
    press("cancel", job="2")
    assert "The live model is unchanged" in shown({})
    registry.activate("v1")
    assert "The live model is unchanged" not in shown({})


def test_a_stale_offer_to_move_replaces_no_other_version(registry, jobs, press, shown):
    assert "v3 has taken the place of v2" in shown(press("move", version="v2"))
    assert jobs.recent() == []


def test_a_version_that_was_trained_on_the_stand_in_answers_and_may_move(
    registry, jobs, shown, tsunagi
):
    file = registry.folder_of("v3") / "tsunagi.json"
    notes = {"parent": "compact", "root": "compact", "stands_in_for": "default"}
    manifest = json.loads(file.read_bytes()) | {"format": 3, "notes": notes}
    file.write_text(json.dumps(manifest))
    assert '"model": "v3"' in tsunagi("predict", "皿は安い", "鍵は高い", "--json").stdout
    assert jobs.recent() == []
    assert "Move my labels" in shown({})


def test_an_error_goes_when_its_cause_does(store, press, shown):
    state = press("retrain")
    assert "no label to learn from" in shown(state)
    [pair] = toy_pairs(1)
    store.save(Label(pair, pair.connective))
    assert "no label to learn from" not in shown(state)


def test_a_check_question_is_no_label_to_learn_from(store, shown):
    taught, asked = toy_pairs(2)
    store.save(Label(taught, "また"))
    store.set_answer(Label(asked, "また", annotator="boss"))
    assert "Labels to learn from: 1." in shown({})


def test_one_run_is_started_resumed_and_deleted_once(bench, jobs, settings, press):
    recipe = Recipe(**TOY_SIZES, steps=10**6)
    assert [pretraining.start_run(bench, recipe, None) for _ in range(2)] == ["p1", "p1"]
    with pytest.raises(BusyError, match="Job 1 is still running"):
        pretraining.start_run(bench, replace(recipe, objective="mlm"), None)
    for action in "pause", "resume", "delete":
        assert [press(action, PretrainingSection, run="p1") for _ in range(2)] == [{}, {}]
    assert ([job.state for job in jobs.recent()], Runs(settings).names()) == (["paused"] * 2, [])
