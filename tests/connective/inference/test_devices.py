import json

import pytest

from connective import Predictor
from connective.inference.encoders import devices, loading
from connective.runtime.settings import Settings

ABSENT = "cuda:99"


def test_a_device_that_cannot_compute_gives_way_to_the_cpu(tsunagi, tiny, caplog):
    result = tsunagi(
        "predict", "机は安い", "本は高い", "--model", tiny, "--device", ABSENT, "--json"
    )
    assert next(iter(json.loads(result.stdout)["probabilities"])) == "しかし"
    assert f"Can't use {ABSENT}, so the CPU takes over" in caplog.text


def test_a_device_that_cannot_take_the_model_gives_way_too(tiny, monkeypatch, caplog):
    monkeypatch.setattr(loading, "best_device", lambda _: ABSENT)
    assert Predictor.load(tiny).encoder.arithmetic.endswith("on cpu")
    assert "the CPU takes over" in caplog.text


@pytest.mark.parametrize(
    ("wanted", "driver", "is_told"),
    [("auto", "nvidia-smi.exe", True), ("auto", None, False), ("cpu", "nvidia-smi.exe", False)],
)
def test_a_card_that_torch_cannot_use_is_mentioned(monkeypatch, caplog, wanted, driver, is_told):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices.shutil, "which", lambda _: driver)
    monkeypatch.setattr(devices.torch.accelerator, "current_accelerator", lambda **_: None)
    monkeypatch.setattr(devices.torch.version, "cuda", None)
    assert devices.best_device.__wrapped__(wanted) == "cpu"
    assert ("built without CUDA" in caplog.text) == is_told


def test_an_unknown_device_is_a_mistake(tsunagi, tiny):
    result = tsunagi("predict", "机は安い", "本は高い", "--model", tiny, "--device", "gpu")
    assert "not 'gpu'" in result.stderr


def test_a_jobs_process_gets_the_same_settings(settings, monkeypatch):
    chosen = Settings(device=ABSENT, database_url="sqlite:///elsewhere.db")
    for name, value in chosen.as_environment().items():
        monkeypatch.setenv(name, value)
    assert Settings() == chosen != settings
