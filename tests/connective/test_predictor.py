import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer, BertModel

from connective import Predictor, TsunagiError
from connective.explanation import explain
from connective.inventory import Connective, add_connectives
from connective.pairs import Pair
from tests.toys import toy_pairs

FIRST, SECOND = "机は安い。", "本は高い。"


@pytest.mark.parametrize("template", ["running", "paper"])
def test_untuned_probabilities_are_the_language_models_own(tiny, template):
    tokenizer, model = (
        AutoTokenizer.from_pretrained(tiny),
        AutoModelForMaskedLM.from_pretrained(tiny),
    )
    assert type(tokenizer).__name__ == "BertJapaneseTokenizer"
    text = (FIRST, f"[MASK]、{SECOND}") if template == "paper" else (f"{FIRST}[MASK]、{SECOND}",)
    inputs = tokenizer(*text, return_tensors="pt", return_token_type_ids=True)
    assert inputs["token_type_ids"].any() == (template == "paper")
    logits = model(**inputs).logits[inputs["input_ids"] == tokenizer.mask_token_id][0]

    ours = (
        Predictor.load(tiny, precision="fp32", template=template)
        .predict(FIRST, SECOND)
        .probabilities
    )
    expected = logits[tokenizer.convert_tokens_to_ids(list(ours))].softmax(0)
    assert list(ours.values()) == pytest.approx(expected.tolist(), rel=1e-3)


@pytest.mark.parametrize("inventory", ["paper", "extended"])
@pytest.mark.parametrize("prior", ["natural", "balanced"])
def test_both_maps_sum_to_one(predictor, inventory, prior):
    prediction = predictor.predict(FIRST, SECOND, inventory, prior)
    for shares in prediction.probabilities, prediction.groups, prediction.bars:
        assert sum(shares.values()) == pytest.approx(1)


def test_batching_changes_neither_order_nor_answers(predictor):
    pairs = toy_pairs(30)
    for pair, batched in zip(pairs, predictor.predict_many(pairs), strict=True):
        alone = predictor.predict(pair.first, pair.second)
        assert batched.probabilities == pytest.approx(alone.probabilities, abs=1e-4)
        assert batched.top == pair.connective


def test_the_writers_connective_is_taken_off_and_ranked(predictor):
    written = predictor.predict(" 机は安い", "しかし，本は 高い．")
    assert written.probabilities == predictor.predict(FIRST, SECOND).probabilities
    assert (written.pair.second, written.written, written.written_rank) == (
        "本は 高い．",
        "しかし",
        1,
    )
    with pytest.raises(TsunagiError, match="nothing after しかし"):
        predictor.predict(FIRST, "しかし、")


def test_a_typed_mask_is_plain_text(predictor):
    ids = predictor.encoder.layout.lay_out("机は[MASK]だ[SEP]", "[MASK]は高い").ids
    mask, separator = 4, 3
    assert (ids.count(mask), ids.count(separator)) == (1, 1)


def test_long_sentences_lose_the_ends_away_from_the_joint(predictor):
    padding = "傘を買った。" * 40
    one = predictor.predict(f"靴だ。{padding}{FIRST}", f"{SECOND}{padding}靴だ。")
    other = predictor.predict(f"皿だ。{padding}{FIRST}", f"{SECOND}{padding}皿だ。")
    assert one.was_cut and one.probabilities == other.probabilities
    assert not predictor.predict(FIRST, SECOND).was_cut


def test_spellings_share_a_bar_in_the_extended_inventory_alone(predictor):
    extended = predictor.predict(FIRST, SECOND, "extended")
    both = extended.probabilities["従って"] + extended.probabilities["したがって"]
    assert extended.bars[extended.bar_of("従って")] == pytest.approx(both)
    assert {"例えば", "たとえば"} <= set(predictor.predict(FIRST, SECOND).bars)


def test_a_candidates_length_gives_it_no_advantage(predictor):
    scorer = predictor.scorer()
    mean = scorer.scores(predictor.probe_vectors).softmax(1).mean(0)
    assert not scorer.lexicon.is_one_token.all()
    assert torch.allclose(mean, mean.mean(), rtol=0.1)


def test_an_added_connective_is_predicted_at_once(predictor, settings):
    before = predictor.predict(FIRST, SECOND).probabilities
    add_connectives(settings, [Connective("そうはいっても", "譲歩")])
    extended = predictor.predict(FIRST, SECOND, "extended")
    assert extended.groups["譲歩"] == extended.probabilities["そうはいっても"] > 0
    assert predictor.predict(FIRST, SECOND).probabilities == pytest.approx(before, abs=1e-5)


def test_an_explanation_covers_the_text_as_typed(predictor):
    pair = Pair("机 は安い。" * 70, "本は 高い ")
    first, second = explain(predictor, pair, "paper", "natural")
    assert ("".join(s.text for s in first), "".join(s.text for s in second)) == (
        pair.first,
        pair.second,
    )
    assert first[0].weight < 1e-4 < max(span.weight for span in second)


def test_a_model_that_cant_be_had_says_what_to_do(tmp_path):
    with pytest.raises(TsunagiError, match=r"Check the name.*copy ~/\.cache/huggingface"):
        Predictor.load(tmp_path)


def test_a_model_without_a_mask_head_is_refused(tiny, tmp_path):
    BertModel.from_pretrained(tiny).save_pretrained(tmp_path / "bare")
    AutoTokenizer.from_pretrained(tiny).save_pretrained(tmp_path / "bare")
    with pytest.raises(TsunagiError, match="no trained head"):
        Predictor.load(tmp_path / "bare")
