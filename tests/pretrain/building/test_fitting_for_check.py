from collections import Counter
from dataclasses import replace

import torch

from connective import Predictor
from connective.checker.fit.judgement import judge_joints
from connective.data import read_data
from connective.inference.probes import probe_pairs
from connective.inference.versions.version import Version
from connective.pairs.pair import Pair
from pretrain.building.fit import Fitter
from pretrain.building.fit_pairs import FitPairs, exchanged, is_swap
from tests.toys import toy_pairs, write_pairs


def test_every_word_is_wrong_as_often_as_it_is_right_in_each_source():
    pairs = [replace(p, extra={"source": str(n % 3)}) for n, p in enumerate(probe_pairs())]
    own, swapped = zip(*exchanged(pairs), strict=True)
    assert len(own) > 0.8 * len(pairs)
    assert all(is_swap(a.connective, b.connective) for a, b in zip(own, swapped, strict=True))
    right, wrong = (Counter((p.source, p.connective) for p in each) for each in (own, swapped))
    assert right == wrong


def test_a_fitted_model_keeps_its_answers_and_flags_few_of_the_authors_own(tmp_path):
    compact = Predictor.load("compact")
    held = [
        Pair(row["first"], row["second"], row["word"])
        for row in read_data("notes.csv")
        if row["word"] in compact.version.inventory
    ]
    bare = [Pair(pair.first, pair.second) for pair in probe_pairs()]
    Fitter(compact, tmp_path, lambda *_: None).fitted(
        FitPairs(list(exchanged(probe_pairs())), held, bare)
    ).save(tmp_path / "model")
    version = Version.load(tmp_path / "model")
    before, after = compact.version.head.tensors(), version.head.tensors()
    assert all(torch.equal(before[name], after[name]) for name in before)

    fitted = compact.with_version("", version)
    own, swapped = (
        sum(judgement.is_unlikely for judgement in judge_joints(fitted, pairs))
        for pairs in zip(*exchanged(held), strict=True)
    )
    assert own <= 3 and swapped > 10
    assert sum(judgement.is_missing for judgement in judge_joints(fitted, bare)) <= 1


def test_a_build_ends_by_measuring_thresholds_if_it_has_the_pairs(tsunagi, tiny, tmp_path):
    def build(count):
        pairs = [replace(p, first=f"{n}の{p.first}") for n, p in enumerate(toy_pairs(200) * count)]
        file, out = write_pairs(tmp_path / "a.jsonl", pairs), tmp_path / "model"
        options = "--base", tiny, "--epochs", 0, "--scale", 0.2, "--work", tmp_path / "work"
        return tsunagi("build", file, *options, "--out", out).stderr, Version.load(out).notes

    said, notes = build(1)
    assert "takes 200 held-out pairs" in said and not notes.thresholds
    said, notes = build(12)
    assert "for lack of --corpus" in said and list(notes.thresholds) == ["unlikely_below"]
