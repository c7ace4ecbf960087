import shutil
import threading
from dataclasses import replace

import torch

from connective.inference import predictor as predictor_module
from connective.inference.live import LiveModel
from connective.inference.versions.registry import Registry


def store_version(predictor, settings, **changes):
    folder = Registry(settings).next_folder()
    replace(predictor.version, head=predictor.scorer().head, **changes).save(folder)
    Registry(settings).activate(folder.name)


def test_a_new_head_answers_at_once_on_the_same_encoder(live, settings):
    before = live.predictor()
    store_version(before, settings)
    assert (live.predictor().name, live.predictor().encoder) == ("v1", before.encoder)


def test_the_old_model_answers_while_a_new_encoder_loads(
    live, tiny, settings, monkeypatch, wait_until
):
    may_load, load = threading.Event(), predictor_module.load_encoder
    monkeypatch.setattr(predictor_module, "load_encoder", lambda *a: may_load.wait(60) and load(*a))
    name = "encoder.layer.1.attention.self.value"
    adapter = {f"{name}.up": torch.ones(48, 1), f"{name}.down": torch.ones(1, 48)}
    store_version(live.predictor(), settings, adapter=adapter)
    assert [live.predictor().predict("机は安い", "本は高い").model for _ in range(2)] == [tiny] * 2
    may_load.set()
    wait_until(lambda: live.predictor().name == "v1")


def test_a_restore_or_a_deletion_leaves_the_override_in_force(
    predictor, settings, tsunagi, tmp_path, caplog
):
    for _ in range(3):
        store_version(predictor, settings)
    model = LiveModel(settings, "v1")
    model.start()
    assert "--model sets your live version, v3, aside" in caplog.text
    tsunagi("backup", tmp_path / "a.db")
    tsunagi("versions", "--delete", "v2")
    assert tsunagi("restore", tmp_path / "a.db").returncode == 0
    assert (model.predictor().name, model.set_aside) == ("v1", "v3")
    tsunagi("activate", "v3")
    assert (model.predictor().name, model.set_aside) == ("v3", None)

    model = LiveModel(settings, "v2")
    model.start()
    shutil.rmtree(settings.models / "v2")
    assert (model.predictor().name, model.pending) == ("v3", None)
