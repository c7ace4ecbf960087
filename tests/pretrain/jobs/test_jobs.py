from dataclasses import replace

import psutil
import pytest

from connective import Predictor, TsunagiError
from connective.inference.versions.registry import Registry
from db.jobs import JobStore
from db.transfer.importing import import_labels
from pretrain.jobs.launching import start_retraining
from tests.toys import toy_pairs, write_pairs


@pytest.fixture
def start(store, tiny, tmp_path):
    def run(pairs):
        import_labels(store, write_pairs(tmp_path / "labels.jsonl", pairs))
        return start_retraining(store.database, live=tiny)

    yield run
    JobStore(store.database).cancel()


@pytest.fixture
def jobs(store):
    return JobStore(store.database)


@pytest.mark.usefixtures("cold_jobs")
def test_a_version_that_passes_goes_live_and_can_be_rolled_back(
    start, jobs, settings, live, tiny, wait_until
):
    job_id = start(toy_pairs(120, しかし="だが"))
    wait_until(lambda: jobs.get(job_id).state != "running")
    job = jobs.get(job_id)
    assert (job.state, job.version) == ("passed", "v1")
    assert job.losses[-1] < job.losses[0]
    assert live.predictor().predict("皿は安い", "鍵は高い").top == "だが"
    assert Predictor.load().name == "v1"
    Registry(settings).roll_back(tiny)
    assert live.predictor().predict("皿は安い", "鍵は高い").top == "しかし"


def test_a_start_from_elsewhere_leaves_a_live_version_alone(tsunagi, tiny, settings, tmp_path):
    tsunagi("import", write_pairs(tmp_path / "labels.jsonl", toy_pairs(120, しかし="だが")))
    assert tsunagi("retrain", "--model", tiny).stdout.startswith(
        "v1 is live. Corrections that now lead"
    )
    assert "your live v1 may be better" in tsunagi("retrain", "--model", "compact").stdout
    assert Registry(settings).history() == ["default", "v1"]
    assert tsunagi("activate", "v2").stdout == "v2 is live.\n"


def test_with_nothing_new_no_version_is_stored(tsunagi, tiny, settings, tmp_path):
    by_split = {pair.split: pair for pair in toy_pairs(40, しかし="だが")}
    for split, verdict in [
        ("test", "v1 is live."),
        ("test", "Nothing new to learn. v1 has learned"),
    ]:
        tsunagi("import", write_pairs(tmp_path / "labels.jsonl", [by_split[split]]))
        result = tsunagi("retrain", "--model", tiny)
        assert (result.returncode, result.stdout[: len(verdict)]) == (0, verdict)
    assert Registry(settings).stored() == ["v1"]


def test_a_deleted_version_leaves_the_history_and_its_name_is_not_reused(
    tsunagi, predictor, settings
):
    registry = Registry(settings)
    for name in "v1", "v2":
        replace(predictor.version, head=predictor.scorer().head).save(registry.next_folder())
        registry.activate(name)
    assert "v2 is live, so" in tsunagi("versions", "--delete", "v2").stderr
    assert "built in" in tsunagi("versions", "--delete", "default").stderr
    registry.activate("v1")
    assert tsunagi("versions", "--delete", "v2").stdout == "Deleted v2.\n"
    assert (registry.stored(), registry.history()) == (["v1"], ["default", "v1"])
    assert registry.next_folder().name == "v3"


@pytest.mark.usefixtures("cold_jobs")
def test_one_job_runs_at_a_time_until_it_is_cancelled(start, jobs, settings, wait_until):
    job_id = start(toy_pairs(40))
    with pytest.raises(TsunagiError, match="still running"):
        start([])
    wait_until(lambda: jobs.get(job_id).stage == "loading")
    assert jobs.cancel() == job_id
    wait_until(lambda: not psutil.pid_exists(jobs.get(job_id).pid))
    assert (jobs.get(job_id).state, Registry(settings).stored()) == ("cancelled", [])


def test_a_killed_job_shows_as_interrupted_and_frees_the_slot(start, jobs, wait_until):
    job_id = start(toy_pairs(40))
    psutil.Process(jobs.get(job_id).pid).kill()
    wait_until(lambda: jobs.get(job_id).state == "interrupted")
    assert start([]) == job_id + 1
