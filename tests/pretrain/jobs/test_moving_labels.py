"""Retraining another model than the live one keeps what only the live one knows."""

import pytest

from connective import Predictor
from connective.inference.versions.registry import Registry
from db.jobs import JobStore, RetrainOptions
from db.labels.label import Label
from db.labels.purging import purge
from pretrain.jobs import worker
from pretrain.retrain.learning import retrain
from tests.toys import toy_pairs
from workbench.bench import Workbench
from workbench.models import sharing


@pytest.mark.parametrize("is_same_encoder", [True, False])
def test_the_labels_of_an_imported_version_move_too(
    store, tiny, settings, tmp_path, is_same_encoder
):
    *theirs, own = toy_pairs(4)
    events = [store.save(Label(pair, "実は")) for pair in theirs]
    retrain(Predictor.load(tiny), events)[0].save(settings.models / "v1")
    bench, registry = Workbench.for_operator(settings), Registry(settings)
    sharing.export_version(bench, "v1", file := tmp_path / "v1.zip", with_memory=True)
    for event in events:
        purge(store, event.pair_id)
    registry.activate(sharing.import_version(bench, file)[0])
    store.save(Label(own, "なお"))

    jobs, start = JobStore(store.database), tiny if is_same_encoder else "compact"
    job_id = jobs.create(RetrainOptions(start=start, live="v2", stamp=registry.stamp()))
    worker.run(store.database, job_id)
    moved = Predictor.load("v3")
    tops = [moved.predict(pair.first, pair.second).top for pair in (*theirs, own)]
    assert tops == ["実は"] * 3 + ["なお"]
    assert moved.version.memory.has_sketch.sum() == (4 if is_same_encoder else 1)
