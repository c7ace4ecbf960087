import shutil
from dataclasses import replace

import pytest
import torch

from connective.inference.encoders.compact_encoder import CompactEncoder, is_compact
from connective.inference.encoders.loading import load_encoder
from connective.inference.encoders.transformers_encoder import TransformersEncoder
from connective.inference.probes import probe_pairs
from connective.inference.versions.registry import SHIPPED
from connective.inference.versions.version import Version

ODD = ["鰻🙂と[MASK]は ``a b'' だ", "ｶﾞｲﾄﾞは1,000円, 2, 3だ", "", "長い文が続く、" * 60]


@pytest.fixture(scope="module")
def spec():
    return Version.load(SHIPPED["compact"]).spec


def test_it_is_the_model_that_transformers_runs(spec):
    ours, exact = load_encoder(spec, "auto", {}, "cpu"), TransformersEncoder(spec, "fp32")
    assert isinstance(ours, CompactEncoder) and ours.identity == exact.identity
    pairs = [(pair.first, pair.second) for pair in probe_pairs()[:12]] + [(s, s) for s in ODD]
    inputs = [exact.layout.lay_out(*pair) for pair in pairs]
    assert [ours.layout.lay_out(*pair) for pair in pairs] == inputs
    torch.testing.assert_close(ours.vectors(inputs), exact.vectors(inputs), atol=2e-3, rtol=1e-3)
    torch.testing.assert_close(ours.decoder_rows([9, 5]), exact.decoder_rows([9, 5]))
    assert ours.layout.vocabulary() == exact.layout.vocabulary()
    for word in "しかし", "それにもかかわらず":
        assert ours.layout.whole_tokens(word) == exact.layout.whole_tokens(word)


def test_a_copy_counts_until_it_is_changed(spec, tmp_path):
    copy = replace(spec, base=str(shutil.copytree(spec.base, tmp_path / "encoder")))
    assert is_compact(copy)
    (tmp_path / "encoder/config.json").write_text("{}")
    assert not is_compact(copy)
