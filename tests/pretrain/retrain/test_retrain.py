from dataclasses import replace

import pytest

from connective import Predictor
from connective.errors import TsunagiError
from connective.evaluation import evaluate
from connective.inference.versions.memory import Memory
from connective.inference.versions.notes import Imported
from connective.inference.versions.version import Version
from connective.inventories.inventory import Connective, Inventory
from connective.inventories.inventory_file import InventoryFile
from connective.pairs.pair import Pair
from db.labels.label import Label
from db.labels.purging import purge
from pretrain.retrain.deleted_labels import on_deleted_labels
from pretrain.retrain.encoded_labels import EncodedLabels, scope_of
from pretrain.retrain.gate import learner_for
from pretrain.retrain.learning import retrain
from pretrain.retrain.training_labels import (
    NothingNew,
    check_anything_new,
    training_events,
    withdrawn_keys,
)
from pretrain.retrain.verdict import on_corrections, on_other_answers
from pretrain.training.targets import targets_of
from tests.toys import shuffled, toy_pairs


@pytest.fixture
def retrained(store, predictor, tmp_path):
    def run(pairs, live=predictor, name="candidate"):
        for pair in pairs:
            store.save(Label(pair, pair.connective))
        version, verdict, run.corrections = retrain(
            live, training_events(store), withdrawn=withdrawn_keys(store)
        )
        version.save(tmp_path / name)
        return Predictor.load(tmp_path / name, precision="fp32"), verdict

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
    assert on_other_answers(verdict).en.startswith("Other answers are unchanged, apart from light")
    assert on_other_answers(verdict, "fast").en.startswith("Other answers are those of fast")


def test_every_correction_leads_whatever_its_split(retrained):
    pairs = [pair for pair in shuffled(toy_pairs(60)) if pair.connective != "また"]
    assert {pair.split for pair in pairs} == {"train", "dev", "test"}
    candidate, _ = retrained(pairs)
    assert tops(candidate, pairs) == [pair.connective for pair in pairs]
    assert retrained.corrections.total > 20 and not retrained.corrections.not_leading


def test_a_test_label_is_recalled_for_its_user_and_not_while_measuring(retrained, predictor):
    pair = Pair("窓を開けた。", "虫が入ってきた。", "実は")
    assert pair.split == "test"
    candidate, _ = retrained([pair])
    assert tops(candidate, [pair]) == ["実は"]
    ours, before = (evaluate(model, [pair]) for model in (candidate, predictor))
    assert ours.probabilities == pytest.approx(before.probabilities, abs=1e-4)


def test_deleting_the_only_label_is_something_new_to_learn(retrained, store, predictor):
    pair = Pair("この店の机は安い。", "あの店の本は高い。", "実は")
    taught, _ = retrained([pair])
    digest = taught.version.notes.labels_digest
    with pytest.raises(NothingNew):
        check_anything_new(store, "v1", digest)
    store.delete(store.find(pair).pair_id, actor="boss", is_admin=True)
    check_anything_new(store, "v1", digest)
    forgetful, _ = retrained([], taught, "forgetful")
    assert tops(forgetful, [pair]) == tops(predictor, [pair]) != ["実は"]
    assert on_corrections(retrained.corrections).en == "Labels that it no longer recalls: 1."
    with pytest.raises(TsunagiError, match="no label to learn from"):
        check_anything_new(store, "v2", forgetful.version.notes.labels_digest)


def test_labels_past_the_limit_are_still_recalled_and_it_says_so(retrained, monkeypatch):
    monkeypatch.setattr("pretrain.retrain.training_labels.MAX_ENCODED", 5)
    pairs = shuffled(toy_pairs(12))
    candidate, _ = retrained(pairs)
    assert tops(candidate, pairs) == [pair.connective for pair in pairs]
    assert len(candidate.version.memory.vectors) == 5
    assert "their own pairs alone: 7." in on_corrections(retrained.corrections).en
    rest = candidate.version.memory.without([pairs[0].key, pairs[-1].key])
    assert (len(rest.keys), len(rest.vectors)) == (10, 4)


def test_imported_labels_outlast_retrains_until_this_project_overrules_them(
    retrained, store, predictor, tmp_path
):
    theirs = [replace(pair, connective="実は") for pair in toy_pairs(6)]
    sent = retrained(theirs)[0].version
    for event in list(store.current()):
        purge(store, event.pair_id)
    replace(sent.for_sharing(), root=None, notes=Imported()).save(tmp_path / "imported")
    live = Predictor.load(tmp_path / "imported", precision="fp32")

    store.delete(store.save(Label(theirs[1], "なお")).pair_id, actor="boss", is_admin=True)
    for name, own in ("once", replace(theirs[0], connective="なお")), ("twice", toy_pairs(7)[-1]):
        live, _ = retrained([own], live, name)
        assert tops(live, [theirs[0], *theirs[2:]]) == ["なお"] + ["実は"] * 4
        assert theirs[1].key not in live.version.recalled_keys
        assert "still recalls: 4." in on_corrections(retrained.corrections).en


def test_a_head_that_gets_fewer_right_is_refused_whatever_its_loss(retrained, monkeypatch):
    def fit(_logits, _targets, prefix):
        loss, right = (2.0, 0.75) if prefix else (1.0, 0.72)
        return {f"{prefix}loss": loss, f"{prefix}accuracy": right}

    monkeypatch.setattr("pretrain.retrain.gate._fit", fit)
    _, verdict = retrained(toy_pairs(40, しかし="だが"))
    assert ["fewer of the labels" in objection.en for objection in verdict.objections] == [True]


def test_a_version_whose_weights_hold_a_deleted_label_is_named(retrained, store, settings):
    pairs = toy_pairs(60, しかし="だが")
    retrained(pairs[:5])[0].version.save(settings.models / "v1")  # which only recalls them
    retrained(pairs)[0].version.save(settings.models / "v2")
    never_fitted = next(pair for pair in pairs if pair.split == "test")
    store.delete(store.find(never_fitted).pair_id, actor="boss", is_admin=True)
    assert on_deleted_labels(store) == {}
    fitted = next(pair for pair in pairs[:5] if pair.split != "test")
    store.delete(store.find(fitted).pair_id, actor="boss", is_admin=True)
    assert list(on_deleted_labels(store)) == ["v2"]


def test_a_shared_version_knows_its_training_pairs_and_not_their_labels(retrained, tmp_path):
    pairs = toy_pairs(60, しかし="だが")
    version = retrained(pairs)[0].version.for_sharing()
    replace(version, memory=None, root=None).save(tmp_path / "shared")
    shared = Predictor.load(tmp_path / "shared")
    assert Memory.load(tmp_path / "shared") is None and not shared.version.training.labels
    result = evaluate(shared, pairs)
    assert {pair.split for pair in result.pairs} == {"test"}
    assert result.as_row()["unrecorded_training"] is None


def test_a_version_without_a_full_record_says_so(retrained):
    pairs = toy_pairs(3)
    from_compact, _ = retrained(pairs[:1], Predictor.load("compact"))
    said = evaluate(from_compact, pairs).as_row()["unrecorded_training"]
    assert "no record of the public pairs" in said["en"]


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


def test_test_labels_reach_neither_the_head_nor_the_gate(retrained):
    pairs = toy_pairs(60, しかし="だが")
    honest, verdict = retrained(pairs)
    misled, misled_verdict = retrained(
        [replace(pair, connective="実は") for pair in pairs if pair.split == "test"]
    )
    assert verdict.passed and verdict.scores == misled_verdict.scores
    assert verdict.scores["held_out"] == sum(pair.split != "test" for pair in pairs) < 60
    assert honest.version.head.weight.equal(misled.version.head.weight)


def test_evaluate_leaves_out_what_either_model_was_trained_on(retrained, predictor):
    pairs = toy_pairs(80)
    candidate, _ = retrained(pairs[:50])
    trained_on = sum(pair.split != "test" for pair in pairs[:50])
    typed = [replace(pair, second=f"{pair.connective}、{pair.second}") for pair in pairs]
    for result in (
        evaluate(candidate, typed),
        evaluate(predictor, pairs, beside=[candidate]),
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
        learned = learner_for(root).fit(root, trained_on, scope_of(trained_on.targets, root))
        column = root.inventory.words.index("ただし")
        return learned.probabilities(others, root.inventory, "tempered")[:, column].sum()

    restrained = share_outside_its_group()
    monkeypatch.setattr("pretrain.retrain.connective_learner.groups_worth", lambda _: 0)
    assert restrained < 0.9 * share_outside_its_group()
