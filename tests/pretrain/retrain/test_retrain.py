from dataclasses import replace

import pytest

from connective import Predictor
from connective.evaluation import evaluate
from connective.inference.versions.version import Version
from connective.inventory import Connective, Inventory
from connective.inventory_file import InventoryFile
from connective.pairs import Pair
from db.labels.label import Label
from pretrain.retrain.encoded_labels import EncodedLabels, scope_of
from pretrain.retrain.learning import learn, retrain
from pretrain.retrain.training_labels import training_events
from pretrain.retrain.verdict import on_other_answers
from pretrain.training.targets import targets_of
from tests.toys import shuffled, toy_pairs


@pytest.fixture
def retrained(store, predictor, tmp_path):
    def run(pairs, live=predictor):
        for pair in pairs:
            store.save(Label(pair, pair.connective))
        version, verdict, run.corrections = retrain(live, training_events(store))
        version.save(tmp_path / "candidate")
        return Predictor.load(tmp_path / "candidate", precision="fp32"), verdict

    return run


def tops(predictor, pairs):
    return [prediction.top for prediction in predictor.predict_many(pairs)]


def test_one_correction_leads_on_its_pair_and_on_light_edits_alone(retrained, predictor):
    pair = Pair("この店の机は安い。", "あの店の本は高い。", "実は")
    assert pair.split != "test"
    candidate, verdict = retrained([pair])
    edits = [Pair("この店の皿は安い", pair.second), Pair(pair.first, "あの店の本が高い。")]
    assert tops(candidate, [pair, *edits]) == ["実は"] * 3
    others = [Pair(pair.first, "あの店の本は高くない。"), Pair(pair.first, "あの店の本は安い。")]
    others += [other for other in toy_pairs(40) if other.connective != "しかし"]
    for ours, before in zip(*(p.predict_many(others) for p in (candidate, predictor)), strict=True):
        assert ours.probabilities == pytest.approx(before.probabilities, abs=1e-3)
    assert on_other_answers(verdict).en.startswith("Other answers are unchanged. Changing them")


def test_every_correction_outside_the_test_split_leads(retrained, store):
    pairs = [pair for pair in shuffled(toy_pairs(60)) if pair.connective != "また"]
    candidate, _ = retrained(pairs)
    learned = [pair for pair in pairs if pair.split != "test"]
    assert tops(candidate, learned) == [pair.connective for pair in learned]
    missed = store.of_pairs(retrained.corrections.not_leading)
    assert {label.pair.split for label in missed} == {"test"}
    assert len(missed) == retrained.corrections.in_test < retrained.corrections.total


def test_a_house_style_is_learned_and_is_not_forgetting(retrained, predictor):
    pairs = toy_pairs(200, しかし="だが")
    candidate, verdict = retrained(pairs[:120])
    head_alone = candidate.with_version("", replace(candidate.version, memory=None))
    before, after = (
        evaluate(p, pairs[120:]).figures()["accuracy"] for p in (predictor, head_alone)
    )
    assert verdict.passed
    assert before < 0.85 and after == 1


def test_a_one_to_one_dispute_teaches_both_votes(retrained, store):
    pair = Pair("この店の机は安い。", "あの店の本は高い。")
    for annotator, word in ("a", "実は"), ("b", "なお"):
        store.save(Label(pair, word, annotator=annotator))
    bars = retrained([])[0].predict(pair.first, pair.second).bars
    assert [bars["実は"], bars["なお"]] == pytest.approx([0.45, 0.45], abs=0.02)


def test_labels_can_overrule_the_register(retrained):
    pairs = toy_pairs(160, しかし="ですが")
    candidate, _ = retrained(pairs[:120])
    head_alone = candidate.with_version("", replace(candidate.version, memory=None))
    assert set(tops(head_alone, [p for p in pairs[120:] if p.connective == "ですが"])) == {"ですが"}


def test_a_users_own_connective_is_learned(retrained, settings):
    InventoryFile(settings).add([Connective("そうはいっても", "逆接")])
    candidate, _ = retrained(toy_pairs(120, しかし="そうはいっても"))
    settings.own_connectives.unlink()  # the version is self-contained
    assert candidate.predict("皿は安い", "鍵は高い").top == "そうはいっても"


def test_a_word_that_the_model_predates_is_learned(retrained):
    compact = Predictor.load("compact", precision="fp32")
    earlier = Inventory(c for c in compact.version.inventory if c.word != "おまけに")
    compact = compact.with_version("earlier", Version(compact.version.spec, earlier))
    assert "おまけに" not in compact.scorer().inventory
    candidate, _ = retrained(
        [Pair("この店の机は安い。", "あの店の本は高い。", "おまけに")], compact
    )
    assert candidate.predict("この店の机は安い。", "あの店の本は高い。").top == "おまけに"


def test_shuffled_labels_leave_the_head_alone(retrained, predictor):
    candidate, verdict = retrained(shuffled(toy_pairs(200)))
    assert "no better than shuffled" in verdict.objections[0].en
    for name, tensor in predictor.scorer().head.tensors().items():
        assert candidate.version.head.tensors()[name].equal(tensor)


def test_labels_that_all_say_one_word_change_nothing_general(retrained):
    _, verdict = retrained([replace(pair, connective="ただし") for pair in toy_pairs(30)])
    assert not verdict.passed


def test_a_general_change_is_kept_through_noise_and_forgotten_with_its_labels(retrained, store):
    pairs = toy_pairs(260, しかし="だが")
    styled, _ = retrained(pairs[:60])
    noisy, verdict = retrained(
        [replace(p, connective="実は") for p in pairs[60:] if p.split == "train"], styled
    )
    assert not verdict.passed
    assert noisy.version.head.weight.equal(styled.version.head.weight)
    for event in list(store.current())[3:]:
        store.delete(event.pair_id, actor="boss", is_admin=True)
    forgetful, verdict = retrained([], noisy)
    assert forgetful.version.head.weight.equal(styled.version.root.weight)
    assert "back to those before any label" in on_other_answers(verdict).en


def test_held_out_labels_teach_the_head_nothing_and_test_labels_teach_nothing(retrained):
    pairs = toy_pairs(120, しかし="だが")
    honest, verdict = retrained(pairs)
    others = [replace(p, connective="ところが") for p in pairs if p.connective == "だが"]
    misled, misled_verdict = retrained([p for p in others if p.split != "train"][:2])
    assert verdict.passed and misled_verdict.passed
    assert honest.version.head.weight.equal(misled.version.head.weight)
    assert set(honest.version.memory.rows) == {p.key for p in pairs if p.split != "test"}


def test_evaluate_leaves_out_what_either_model_was_trained_on(retrained, predictor):
    pairs = toy_pairs(80)
    candidate, _ = retrained(pairs[:50])
    trained_on = sum(pair.split != "test" for pair in pairs[:50])
    typed = [replace(pair, second=f"{pair.connective}、{pair.second}") for pair in pairs]
    for result in (
        evaluate(candidate, typed),
        evaluate(predictor, pairs, trained_on_keys=candidate.version.recalled_keys),
    ):
        assert (result.trained_on, len(result.pairs)) == (trained_on, 80 - trained_on)
    assert evaluate(predictor, pairs).trained_on == 0


def test_kept_vectors_are_not_encoded_again(retrained, predictor, monkeypatch):
    retrained(toy_pairs(30))
    monkeypatch.setattr(predictor.encoder, "_encode", lambda _: pytest.fail("it encoded a pair"))
    assert len(retrained([], predictor)[0].version.memory.rows) > 20


def test_the_cost_of_changing_groups_holds_one_word_back(predictor, monkeypatch):
    pairs, root = toy_pairs(60), predictor.scorer()
    labels = [Label(pair, "ただし") for pair in pairs[:30]]
    trained_on = EncodedLabels(
        predictor.vectors.of(pairs[:30]), targets_of(labels, root.head.words)
    )
    others = predictor.vectors.of([pair for pair in pairs[30:] if pair.connective != "しかし"])

    def share_outside_its_group():
        learned = learn(root, trained_on, scope_of(trained_on.targets, root))
        column = root.inventory.words.index("ただし")
        return learned.probabilities(others, root.inventory, "tempered")[:, column].sum()

    restrained = share_outside_its_group()
    monkeypatch.setattr("pretrain.retrain.learning.groups_worth", lambda _: 0)
    assert restrained < 0.9 * share_outside_its_group()
