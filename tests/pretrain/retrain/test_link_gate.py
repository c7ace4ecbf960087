"""With enough labels for links, the gate decides whether other answers change too."""

from dataclasses import replace

import pytest

from db.labels.label import Label
from pretrain.retrain.learning import retrain
from pretrain.retrain.training_labels import MIN_LABELS
from tests.toys import PATTERNS, shuffled, toy_pairs

PAIRS = toy_pairs(120, **dict(zip(PATTERNS, ["のに", "ので", "し", "たら"], strict=False)))


@pytest.fixture
def taught(store, predictor):
    def run(pairs):
        events = [store.save(Label(pair.as_one_sentence(), pair.connective)) for pair in pairs]
        version, verdict, _ = retrain(predictor.for_links, events)
        assert verdict.scores["held_out"] >= MIN_LABELS
        return version, verdict

    return run


def test_links_that_follow_a_pattern_are_learned_for_other_pairs(taught, predictor):
    version, verdict = taught(PAIRS[:90])
    assert verdict.passed
    unseen = PAIRS[90:]

    def right(model):
        answers = model.predict_many(unseen, "links")
        return sum(a.top == pair.connective for a, pair in zip(answers, unseen, strict=True))

    assert right(predictor.with_version("v1", version)) > right(predictor) + len(unseen) / 3


def test_links_given_at_random_are_refused(taught):
    assert not taught(shuffled(PAIRS[:60]))[1].passed


def test_one_link_for_every_pair_is_refused(taught):
    _, verdict = taught([replace(pair, connective="くせに") for pair in PAIRS[:40]])
    assert not verdict.passed
