"""A version whose weights aren't numbers is never stored, and never goes live."""

import shutil
from dataclasses import replace
from zipfile import ZipFile

import pytest
from safetensors.torch import load, save

from connective.inference.versions.registry import Registry


def spoilt(content, value):
    """In one place alone, which a test pair may never reach."""
    tensors = load(content)
    max(tensors.values(), key=lambda tensor: tensor.numel()).view(-1)[-1] = value
    return save(tensors, {"format": "pt"})


@pytest.fixture
def version(predictor, settings):
    replace(predictor.version, head=predictor.scorer().head).save(settings.models / "v1")
    return settings.models / "v1"


@pytest.mark.parametrize("value", [float("nan"), float("inf")])
@pytest.mark.parametrize("part", ["weights.safetensors", "encoder/model.safetensors"])
def test_it_is_not_imported(version, tsunagi, settings, tmp_path, part, value):
    tsunagi("versions", "export", "v1", tmp_path / "good.zip")
    shutil.rmtree(version)
    with ZipFile(tmp_path / "good.zip") as good, ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, spoilt(good.read(name), value) if name == part else good.read(name))
    [line] = tsunagi("versions", "import", tmp_path / "bad.zip").stderr.splitlines()
    assert "Can't import bad.zip" in line and "numbers" in line
    assert Registry(settings).stored() == []


def test_it_does_not_go_live(version, tsunagi, settings):
    weights = version / "weights.safetensors"
    weights.write_bytes(spoilt(weights.read_bytes(), float("nan")))
    assert "damaged" in tsunagi("activate", "v1").stderr
    assert Registry(settings).live() == "default"
