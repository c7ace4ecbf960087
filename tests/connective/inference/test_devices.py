import json
import os

import pytest

from connective import Predictor
from connective.inference.encoders import loading

ABSENT = "cuda:99"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("TSUNAGI_DEVICE", "auto")  # so that what --device sets is undone


def test_a_device_that_cannot_compute_gives_way_to_the_cpu(tsunagi, tiny, caplog):
    result = tsunagi(
        "predict", "机は安い", "本は高い", "--model", tiny, "--device", ABSENT, "--json"
    )
    assert next(iter(json.loads(result.stdout)["probabilities"])) == "しかし"
    assert f"Can't use {ABSENT}, so the CPU takes over" in caplog.text
    assert os.environ["TSUNAGI_DEVICE"] == ABSENT  # for a job's process


def test_a_device_that_cannot_take_the_model_gives_way_too(tiny, monkeypatch, caplog):
    monkeypatch.setattr(loading, "best_device", lambda: ABSENT)
    assert Predictor.load(tiny).encoder.arithmetic.endswith("on cpu")
    assert "the CPU takes over" in caplog.text


def test_an_unknown_device_is_a_mistake(tsunagi, tiny):
    result = tsunagi("predict", "机は安い", "本は高い", "--model", tiny, "--device", "gpu")
    assert "not 'gpu'" in result.stderr
