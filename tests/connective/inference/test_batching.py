import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from connective.inference.batching import SharedBatches
from connective.inference.pair_vectors import PairVectors
from connective.pairs.pair import Pair
from tests.toys import toy_pairs


@pytest.fixture
def passes(predictor, monkeypatch):
    """The size and the thread of each pass. None ends until `passes.may_end` is set."""

    class Passes(list):
        may_end = threading.Event()

    predictor.scorer()
    seen, encode = Passes(), predictor.encoder.vectors

    def watched(inputs, *more):
        seen.append((len(inputs), threading.current_thread()))
        assert seen.may_end.wait(60)
        return encode(inputs, *more)

    monkeypatch.setattr(predictor.encoder, "vectors", watched)
    return seen


def test_those_who_wait_share_a_pass_and_get_their_own_answers(predictor, passes, wait_until):
    pairs = list({pair.key: pair for pair in toy_pairs(20)}.values())[:6]
    with ThreadPoolExecutor(6) as threads:
        asked = [threads.submit(predictor.predict, pairs[0].first, pairs[0].second)]
        wait_until(lambda: passes)
        asked += [threads.submit(predictor.predict, p.first, p.second) for p in pairs[1:]]
        wait_until(lambda: len(predictor.vectors._shared._waiting) == 6)
        passes.may_end.set()
    assert [size for size, _ in passes] == [1, 5]
    for answer, alone in zip(asked, predictor.predict_many(pairs), strict=True):
        assert answer.result().probabilities == pytest.approx(alone.probabilities, abs=1e-4)


def test_a_lone_request_runs_on_its_own_thread_and_saving_encodes_nothing(predictor, passes):
    passes.may_end.set()
    shown, unseen = predictor.predict("犬だ。", "猫だ。").pair, Pair("雨だ。", "寒い。")
    for pair in shown, unseen:
        predictor.vectors.keep_if_recent(pair)
    assert passes == [(1, threading.current_thread())]
    assert [file.name for file in predictor.settings.vectors.glob("*/*")] == [shown.key]


def test_a_failed_pass_leaves_the_encoder_free(predictor):
    shared, item = SharedBatches(predictor.encoder), predictor.encoder.layout.lay_out("犬", "猫")
    with pytest.raises(IndexError):
        shared.vector(item._replace(slot=999))
    assert len(shared.vector(item)) == 1


def test_a_kept_vector_does_not_bring_back_a_removed_project(predictor, settings):
    removed = settings.of_project("pilot")
    assert len(PairVectors(predictor.encoder, removed).kept([Pair("犬だ。", "猫だ。")])) == 1
    assert not removed.folder.exists()
