import errno
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from connective import Predictor, TsunagiError
from connective.inference.encoders import loading
from connective.inference.encoders.int8 import encoder as int8_module
from connective.inference.encoders.int8 import kept_graphs
from connective.inference.encoders.int8.smoothing import rotated, smooth
from connective.inference.encoders.spec import EncoderSpec
from connective.inference.encoders.transformers_encoder import TransformersEncoder
from tests.toys import build_tiny_xlm_r, toy_pairs


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return str(build_tiny_xlm_r(tmp_path_factory.mktemp("xlm-r")))


@pytest.fixture(autouse=True)
def graphs(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("assets")
    monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", folder)
    return folder


def inputs_for(encoder, count=80):
    return [encoder.layout.lay_out(pair.first, pair.second) for pair in toy_pairs(count)]


@pytest.mark.parametrize(
    ("template", "mask_layers", "mean_layers"),
    [("running", [], []), ("paper", [0, 2, 3], [2]), ("running", [3], [1, 3])],
)
def test_it_is_the_same_model_but_for_rounding(base, template, mask_layers, mean_layers):
    torch.manual_seed(0)
    name = "encoder.layer.1.attention.self.value"
    adapter = {f"{name}.up": torch.randn(64, 2) / 4, f"{name}.down": torch.randn(2, 64) / 4}
    spec = EncoderSpec(base, None, template, mask_layers, mean_layers)
    general, int8 = TransformersEncoder(spec, "fp32", adapter), loading.int8_encoder(spec, adapter)
    inputs = inputs_for(int8)
    assert inputs == inputs_for(general)
    parts = (encoder.vectors(inputs).split(64, dim=1) for encoder in (int8, general))
    for ours, exact in zip(*parts, strict=True):
        assert (ours - exact).norm() < 0.15 * (exact - exact.mean(0)).norm()
    torch.testing.assert_close(int8.decoder_rows([9, 5]), general.decoder_rows([9, 5]))


def test_padding_changes_no_vector(base):
    encoder = loading.int8_encoder(EncoderSpec(base, None, "running", [3], [3]), {})
    inputs = inputs_for(encoder, 12)
    assert len({len(item.ids) for item in inputs}) > 1
    alone = torch.cat([encoder.vectors([item]) for item in inputs])
    torch.testing.assert_close(encoder.vectors(inputs), alone, atol=0.03, rtol=0)


@pytest.mark.parametrize("seed", range(3))
def test_smoothing_evens_out_huge_channels_and_keeps_the_product(seed):
    torch.manual_seed(seed)
    weight, bias, x = torch.randn(48, 128), torch.randn(48), torch.randn(400, 128)
    x[:, 3] += 500
    x[:, 70] *= 40
    weight[:, 70] /= 40
    linear = smooth(weight, bias, x[:200])
    even = rotated((x[200:] - linear.centre) * linear.gain, linear.block)
    assert even.abs().max() < 6 * even.std()
    exact = x[200:] @ weight.T + bias
    torch.testing.assert_close(even @ linear.weight.T + linear.bias, exact, atol=0.01, rtol=0)


def test_int8_is_used_only_if_it_is_right_on_this_machine(base, monkeypatch, caplog):
    assert Predictor.load(base).encoder.arithmetic == "int8 on cpu"
    monkeypatch.setattr(int8_module, "_weight_levels", lambda: 1)
    assert isinstance(Predictor.load(base).encoder, TransformersEncoder)
    assert "its vectors are off by" in caplog.text


def test_the_graph_is_written_once_and_again_if_it_is_damaged(base, graphs):
    before = Predictor.load(base).predict("机は安い", "本は高い").probabilities
    [graph] = graphs.rglob("*.onnx")
    written = graph.stat().st_mtime_ns
    assert Predictor.load(base).predict("机は安い", "本は高い").probabilities == before
    assert graph.stat().st_mtime_ns == written
    graph.with_name("weights.bin").write_bytes(b"")
    assert Predictor.load(base).predict("机は安い", "本は高い").probabilities == before


def encoder_with(base, seed):
    """Each seed makes an adapter, and so a graph, of its own."""
    name = "encoder.layer.1.attention.self.value"
    adapter = {f"{name}.up": torch.full((64, 2), seed / 99), f"{name}.down": torch.ones(2, 64) / 9}
    return loading.int8_encoder(EncoderSpec(base), adapter)


def last_used(encoder, days_ago):
    then = time.time() - days_ago * 24 * 60 * 60
    os.utime(encoder._graph.folder / "checked", (then, then))
    return encoder._graph.folder


def test_graphs_are_deleted_by_age_and_for_room_but_not_from_under_a_writer(base, monkeypatch):
    encoders = [encoder_with(base, seed) for seed in range(4)]
    latest, earlier, stale, locked = map(last_used, encoders, [1, 2, 31, 40])
    (killed := latest.with_name("0123")).mkdir()
    (killed / f".{'0' * 32}.bin").write_bytes(b"half a graph")
    with encoders[3]._graph.lock:
        newest = encoder_with(base, 4)._graph
    assert set(latest.parent.iterdir()) == {newest.folder, latest, earlier, locked}
    monkeypatch.setattr(kept_graphs, "_KEPT_BYTES", 2.5 * newest._bytes())
    encoder_with(base, 4)
    assert set(latest.parent.iterdir()) == {newest.folder, latest}
    assert not stale.exists()


def test_an_encoder_outlives_its_graph(base, monkeypatch):
    opened, unopened = encoder_with(base, 0), encoder_with(base, 0)
    before = opened.vectors(inputs := inputs_for(opened, 4))
    monkeypatch.setattr(kept_graphs, "_KEPT_BYTES", 0)
    encoder_with(base, 1)
    assert not opened._graph.folder.exists()
    for encoder in opened, unopened:
        torch.testing.assert_close(encoder.vectors(inputs), before)


def test_a_full_disk_is_named_and_keeps_no_part_of_a_graph(base, graphs, monkeypatch, caplog):
    def full(_graph):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("connective.inference.encoders.int8.graph._Graph.serialised", full)
    assert loading.int8_encoder(EncoderSpec(base), {}) is None
    assert str(graphs) in caplog.text and "No space left" in caplog.text
    assert not list(graphs.rglob("*.bin"))


def test_threads_get_their_own_answers(base):
    encoder = loading.int8_encoder(EncoderSpec(base), {})
    lots = [inputs_for(encoder, count) for count in (1, 90, 2, 120, 60, 3)]
    with ThreadPoolExecutor(6) as pool:
        for inputs, vectors in zip(lots, pool.map(encoder.vectors, lots), strict=True):
            torch.testing.assert_close(vectors, encoder.vectors(inputs), atol=0.1, rtol=0)


def test_another_architecture_takes_the_transformers_encoder(tiny):
    assert isinstance(Predictor.load(tiny).encoder, TransformersEncoder)


def test_a_checkpoint_that_is_cut_short_is_named(tmp_path):
    weights = build_tiny_xlm_r(tmp_path) / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-5000])
    with pytest.raises(TsunagiError, match="Can't load the model"):
        Predictor.load(tmp_path)


def test_a_reloaded_model_finds_its_cached_vectors(base):
    name, spec = "encoder.layer.1.attention.self.value", EncoderSpec(base)
    parts = [(f"{name}.up", torch.full((64, 2), 0.1)), (f"{name}.down", torch.full((2, 64), 0.2))]
    first, reloaded, plain = (
        loading.int8_encoder(spec, dict(adapter)).identity for adapter in (parts, parts[::-1], [])
    )
    assert first == reloaded != plain
