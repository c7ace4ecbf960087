import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from connective import Predictor
from connective.checker.fit.evidence import REACH, Evidence, in_place, second_look
from connective.checker.fit.judgement import could_take_one, judge_joints
from connective.checker.fit.thresholds import thresholds_of
from connective.inference.versions.memory import Memory
from connective.inference.versions.notes import Built
from connective.inference.versions.registry import Registry
from connective.inference.versions.version import Version
from connective.inventories.inventory import NO_CONNECTIVE, shipped_inventory
from connective.pairs.pair import Pair

CONTRAST = "皿は安い。", "鍵は高い。"
RESULT = "電車が事故で止まった。", "会議に遅れた。"


def changed(predictor, **changes):
    return predictor.with_version("", replace(predictor.version, **changes))


def with_thresholds(predictor, unlikely_below, missing_above=1.0, **changes):
    thresholds = {"unlikely_below": unlikely_below, "missing_above": missing_above}
    return changed(predictor, notes=Built(thresholds=thresholds), **changes)


def flagged(predictor, sentences, *words):
    judged = judge_joints(predictor, [Pair(*sentences, word) for word in words])
    return [judgement.is_unlikely or judgement.is_missing for judgement in judged]


def lift_of(predictor, sentences, word):
    evidence = Evidence(predictor.scorer())
    row = evidence.row_of(predictor.predict(*sentences, prior="natural"))
    return evidence.lifts(row)[0, evidence.scorer.inventory.words.index(word)]


@pytest.fixture(scope="module")
def compact():
    return Predictor.load("compact", precision="fp32")


def test_a_word_of_another_relation_is_flagged_and_a_kindred_one_is_not(predictor):
    assert flagged(predictor, CONTRAST, "例えば", "そこで", "しかし", "されど") == [
        True,
        True,
        False,
        False,
    ]


def test_a_word_before_a_second_connective_is_not_judged(predictor):
    assert flagged(predictor, ("皿は安い。", "しかし、鍵は高い。"), "例えば") == [False]


@pytest.mark.parametrize(
    "sentence",
    [
        "その一方で、価格は下がった。",
        "これに対し、弟は無口だ。",
        "他方で輸出は伸びた。",
        "そのせいで遅れた。",
        "こうした事情から計画は延びた。",
        "それとは逆に気温は下がった。",
        "反面、騒音は増えた。",
        "対照的に弟は無口だ。",
        "結果的に費用は減った。",
        "裏を返せば、伸びる余地がある。",
        "ひるがえって，日本はどうか。",
        "とはいうものの不安は残る。",
        "かといって捨てるのも惜しい。",
        "もちろん例外もある。",
        "残念ながら席は埋まっていた。",
        "現実には、そう簡単ではない。",
        "以上の理由で案を退ける。",
        "政府はしかし、動かなかった。",
        "妹は、一方で絵を好む。",
        "　……その反動で売上は落ちた。",
        "「雨だ」と彼は言った。",
        "",
    ],
)
def test_an_opening_that_links_takes_no_connective(sentence):
    assert not could_take_one(sentence, shipped_inventory())


@pytest.mark.parametrize(
    "sentence",
    ["会議に遅れた。", "弟は、無口だ。", "試験には合格できなかった。", "APIは変わらない。"],
)
def test_a_plain_opening_could_take_one(sentence):
    assert could_take_one(sentence, shipped_inventory())


def test_missing_follows_the_threshold_and_never_doubles_a_link(compact):
    eager = with_thresholds(compact, 0.0, 0.0)
    assert flagged(eager, RESULT, None) == [True]
    assert flagged(with_thresholds(compact, 0.0, 1.0), RESULT, None) == [False]
    assert flagged(eager, (RESULT[0], "そのあおりで会議に遅れた。"), None) == [False]


def test_a_model_that_never_learned_no_connective_misses_none(predictor):
    assert flagged(with_thresholds(predictor, 0.0, 0.0), RESULT, None) == [False]


def test_a_label_for_the_very_pair_settles_it(compact):
    def taught(*words):
        head, pairs = compact.version.head, [Pair(*RESULT)]
        target = np.isin(head.words, words)[None] / len(words)
        memory = Memory.of(pairs, head.standardise(compact.vectors.of(pairs)), target, [False])
        return with_thresholds(compact, 1e9, 0.0, memory=memory)

    words = "さて", "ところで", "例えば", "そのため"
    assert flagged(taught("さて", "例えば"), RESULT, *words) == [False, False, False, True]
    assert flagged(taught(NO_CONNECTIVE), RESULT, None) == [False]


def test_the_second_look_decides_only_joints_in_doubt(predictor, monkeypatch):
    lift, width = lift_of(predictor, CONTRAST, "例えば"), predictor.probe_vectors.shape[1]
    passes = Mock(wraps=second_look)
    monkeypatch.setattr("connective.checker.fit.judgement.second_look", passes)

    def verdict(threshold, bias):
        fit = {"weight": torch.zeros(width), "bias": torch.tensor(bias)}
        return flagged(with_thresholds(predictor, threshold, fit=fit), CONTRAST, "例えば")[0]

    assert not verdict(lift / REACH / 1.1, -9.0) and verdict(lift * REACH * 1.1, 9.0)
    assert not passes.called
    assert verdict(lift / 2, -9.0) and not verdict(lift * 2, 9.0)
    assert passes.call_count == 2


@pytest.mark.parametrize("word", ["しかし", "それにもかかわらず"])
@pytest.mark.parametrize("repeats", [1, 200])
def test_a_word_is_read_in_place_within_the_models_length(predictor, word, repeats):
    layout, sentence = predictor.encoder.layout, "皿は安い" * repeats
    item, pieces = in_place(layout, Pair(sentence, sentence, word)), layout.pieces(word)
    assert list(item.ids[: item.slot + 1][-len(pieces) :]) == pieces
    assert predictor.encoder.vectors([item]).isfinite().all()


def test_a_version_without_thresholds_estimates_its_own(compact):
    head = compact.version.head
    calm, rash = (
        thresholds_of(changed(compact, head=head.at_temperature(t), notes=Built()))
        for t in (1, 0.25)
    )
    assert 0 < rash.unlikely_below < calm.unlikely_below < 1
    assert 0.5 <= calm.missing_above < rash.missing_above


def test_stored_thresholds_move_with_a_retrained_head(compact):
    head = compact.version.head
    stored = with_thresholds(compact, 0.2, 0.4)
    assert thresholds_of(stored) == thresholds_of(changed(stored, root=head)) == (0.2, 0.4)
    surer = changed(stored, root=head, head=head.at_temperature(0.25))
    assert thresholds_of(surer).unlikely_below < 0.2


def test_the_default_stores_its_thresholds_and_a_second_look(settings):
    default = Version.load(Registry(settings).folder_of("default"))
    assert default.fit and 0 < default.notes.thresholds["unlikely_below"] < 1


def test_importing_it_loads_no_torch():
    code = "import sys, connective.checker.fit.judgement; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
