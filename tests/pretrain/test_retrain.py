from dataclasses import replace

import pytest

from connective import Predictor, TsunagiError
from connective.evaluation import evaluate
from connective.inventory import Connective, add_connectives
from db.label import Label
from pretrain.retrain import retrain
from tests.toys import shuffled, toy_pairs


@pytest.fixture
def retrained(store, predictor, tmp_path):
    def run(pairs, live=predictor):
        for pair in pairs:
            store.save(Label(pair, pair.connective))
        version, verdict = retrain(live, list(store.current()))
        version.save(tmp_path / "candidate")
        return Predictor.load(tmp_path / "candidate", precision="fp32"), verdict

    return run


def test_a_house_style_is_learned_and_is_not_forgetting(retrained, predictor):
    pairs = toy_pairs(200, しかし="だが")
    candidate, verdict = retrained(pairs[:120])
    before, after = (evaluate(p, pairs[120:]).figures()["accuracy"] for p in (predictor, candidate))
    assert verdict.passed
    assert before < 0.85 and after == 1


def test_a_users_own_connective_is_learned(retrained, settings):
    add_connectives(settings, [Connective("そうはいっても", "逆接")])
    candidate, _ = retrained(toy_pairs(120, しかし="そうはいっても"))
    settings.own_connectives.unlink()  # the version is self-contained
    assert candidate.predict("皿は安い", "鍵は高い", "extended").top == "そうはいっても"


def test_shuffled_labels_are_rejected(retrained):
    _, verdict = retrained(shuffled(toy_pairs(200)))
    assert "no better than shuffled" in verdict.objections[0].en


def test_labels_that_all_say_one_word_are_rejected(retrained):
    _, verdict = retrained([replace(pair, connective="ただし") for pair in toy_pairs(30)])
    assert not verdict.passed


def test_the_same_labels_again_are_no_gain(retrained):
    candidate, _ = retrained(toy_pairs(60, しかし="だが"))
    _, verdict = retrained([], live=candidate)
    assert [
        "no better than the live model" in objection.en for objection in verdict.objections
    ] == [True]


def test_held_out_labels_teach_nothing(retrained):
    pairs = toy_pairs(80)
    honest, _ = retrained(pairs)
    misled, _ = retrained([replace(p, connective="実は") for p in pairs if p.split != "train"])
    assert honest.version.head.weight.equal(misled.version.head.weight)
    assert honest.version.head.frequency.equal(misled.version.head.frequency)


def test_too_few_labels_says_how_many_more(retrained):
    with pytest.raises(TsunagiError, match="needs 13 more labels"):
        retrained(toy_pairs(7))


def test_the_cost_of_changing_groups_holds_one_word_back(retrained, monkeypatch):
    pairs = toy_pairs(60)

    def share_outside_its_group():
        candidate, _ = retrained([replace(pair, connective="ただし") for pair in pairs[:30]])
        others = candidate.predict_many(p for p in pairs[30:] if p.connective != "しかし")
        return sum(prediction.probabilities["ただし"] for prediction in others)

    restrained = share_outside_its_group()
    monkeypatch.setattr("pretrain.retrain._GROUPS_WORTH", 0)
    assert restrained < 0.9 * share_outside_its_group()
