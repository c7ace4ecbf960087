from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from connective import Predictor, TsunagiError, fastest
from connective.encoder import Encoder
from connective.encoding import EncoderSpec
from connective.quick.checkpoint import find_checkpoint
from connective.quick.encoder import QuickEncoder
from connective.quick.linear import has_int8, in_floats, in_int8
from tests.toys import build_tiny_xlm_r, toy_pairs

needs_int8 = pytest.mark.skipif(not has_int8(), reason="torch has no int8 kernel for this CPU")


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return str(build_tiny_xlm_r(tmp_path_factory.mktemp("xlm-r")))


def inputs_for(encoder, count=80):
    return [encoder.layout.lay_out(pair.first, pair.second) for pair in toy_pairs(count)]


@pytest.mark.parametrize(
    ("template", "mask_layers", "mean_layers"),
    [("running", [], []), ("paper", [0, 2, 3], [2]), ("running", [3], [1, 3])],
)
def test_in_fp32_it_is_the_same_model(base, template, mask_layers, mean_layers):
    torch.manual_seed(0)
    name = "encoder.layer.1.attention.self.value"
    adapter = {f"{name}.up": torch.randn(64, 2) / 4, f"{name}.down": torch.randn(2, 64) / 4}
    spec = EncoderSpec(base, None, template, mask_layers, mean_layers)
    general = Encoder(spec, "fp32", adapter)
    quick = QuickEncoder(spec, find_checkpoint(spec), adapter)
    quick.compute_in("fp32", in_floats(torch.float32))
    inputs = inputs_for(quick)
    assert inputs == inputs_for(general)
    torch.testing.assert_close(quick.vectors(inputs), general.vectors(inputs), atol=1e-4, rtol=0)
    torch.testing.assert_close(quick.decoder_rows([9, 5]), general.decoder_rows([9, 5]))


@needs_int8
@pytest.mark.parametrize("seed", range(3))
def test_huge_channels_and_tokens_do_not_spoil_the_rest(seed):
    torch.manual_seed(seed)
    weight, bias, x = torch.randn(48, 128), torch.randn(48), torch.randn(400, 128)
    x[:, 3] += 500
    x[:, 70] *= 40
    weight[:, 70] /= 40
    x[-1] *= 100
    exact = torch.nn.functional.linear(x, weight, bias)[200:-1]
    error = in_int8(weight, bias, x[:200])(x[200:])[:-1] - exact
    assert error.norm() < 0.04 * (exact - exact.mean(0)).norm()


@needs_int8
def test_int8_is_chosen_only_if_it_is_right_on_this_machine(base, monkeypatch):
    assert fastest.quick_encoder(EncoderSpec(base), {}).arithmetic == "int8 on cpu"

    def overflowing(weight, bias, sample):
        return lambda x: in_int8(weight, bias, sample)(x).clamp(-0.5, 0.5)

    monkeypatch.setattr(fastest, "in_int8", overflowing)
    assert fastest.quick_encoder(EncoderSpec(base), {}).arithmetic != "int8 on cpu"


def test_threads_get_their_own_answers(base):
    encoder = fastest.quick_encoder(EncoderSpec(base), {})
    lots = [inputs_for(encoder, count) for count in (1, 90, 2, 120, 60, 3)]
    with ThreadPoolExecutor(6) as pool:
        for inputs, vectors in zip(lots, pool.map(encoder.vectors, lots), strict=True):
            torch.testing.assert_close(vectors, encoder.vectors(inputs), atol=0.1, rtol=0)


def test_another_architecture_takes_the_general_encoder(tiny):
    assert isinstance(Predictor.load(tiny).encoder, Encoder)


def test_a_checkpoint_that_is_cut_short_is_named(tmp_path):
    weights = build_tiny_xlm_r(tmp_path) / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-5000])
    with pytest.raises(TsunagiError, match="Can't load the model"):
        Predictor.load(tmp_path)


def test_a_reloaded_model_finds_its_cached_vectors(base):
    name, spec = "encoder.layer.1.attention.self.value", EncoderSpec(base)
    parts = [(f"{name}.up", torch.full((64, 2), 0.1)), (f"{name}.down", torch.full((2, 64), 0.2))]
    first, reloaded, plain = (
        fastest.quick_encoder(spec, dict(adapter)).fingerprint()
        for adapter in (parts, parts[::-1], [])
    )
    assert first == reloaded != plain
