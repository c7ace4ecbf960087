"""Which project a server's --model answers for, and for how long."""

from dataclasses import replace

from connective.inference.versions.registry import Registry
from db.projects import create_project
from workbench.service import Service


def test_a_restore_does_not_end_it(settings, tsunagi, tiny, tmp_path):
    Registry(settings).activate("compact")
    tsunagi("backup", tmp_path / "a.db")
    service = Service(settings, tiny)
    service.load_model()
    assert tsunagi("restore", tmp_path / "a.db").returncode == 0
    assert service.bench_for("").project.model.predictor().name == tiny


def test_a_version_is_of_the_project_that_the_server_was_started_on(settings, predictor):
    create_project(pilot := settings.of_project("pilot"))
    replace(predictor.version, head=predictor.scorer().head).save(pilot.models / "v1")
    Registry(pilot).activate("compact")
    service = Service(pilot, "v1")
    assert service.bench_for("", "pilot").project.model.predictor().name == "v1"
    assert service.bench_for("").project.live == "default"
