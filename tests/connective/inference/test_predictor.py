import json
import shutil

import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer, BertModel

from connective import Predictor, TsunagiError
from connective.inventories.inventory import Connective
from connective.inventories.inventory_file import InventoryFile
from connective.pairs.pair import Pair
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
        .predict(FIRST, SECOND, "paper", "natural")
        .probabilities
    )
    expected = logits[tokenizer.convert_tokens_to_ids(list(ours))].softmax(0)
    assert list(ours.values()) == pytest.approx(expected.tolist(), rel=1e-3)


@pytest.mark.parametrize("inventory", ["paper", "extended"])
@pytest.mark.parametrize("prior", ["tempered", "natural", "balanced"])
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
    assert {"例えば", "たとえば"} <= set(predictor.predict(FIRST, SECOND, "paper").bars)


def test_a_candidates_length_gives_it_no_advantage(predictor):
    scorer = predictor.scorer()
    mean = scorer.scores(predictor.probe_vectors).softmax(1).mean(0)
    assert not scorer.lexicon.is_one_token.all()
    assert torch.allclose(mean, mean.mean(), rtol=0.1)


def test_an_added_connective_is_predicted_at_once(predictor, settings):
    before = predictor.predict(FIRST, SECOND, "paper").probabilities
    InventoryFile(settings).add([Connective("そうはいっても", "譲歩")])
    extended = predictor.predict(FIRST, SECOND, "extended")
    assert extended.groups["譲歩"] == extended.probabilities["そうはいっても"] > 0
    assert predictor.predict(FIRST, SECOND, "paper").probabilities == pytest.approx(
        before, abs=1e-5
    )


def test_a_model_that_cant_be_had_says_what_to_do(tmp_path):
    with pytest.raises(TsunagiError, match=r"Check the name.*copy ~/\.cache/huggingface"):
        Predictor.load(tmp_path)


def test_a_model_without_a_mask_head_is_refused(tiny, tmp_path):
    BertModel.from_pretrained(tiny).save_pretrained(tmp_path / "bare")
    AutoTokenizer.from_pretrained(tiny).save_pretrained(tmp_path / "bare")
    with pytest.raises(TsunagiError, match="no trained head"):
        Predictor.load(tmp_path / "bare")


def test_the_tempered_prior_lies_halfway_between_the_others(predictor):
    def odds(prior):
        answer = predictor.predict("机は安物", "本は高級品", prior=prior)
        return answer.bars[answer.bar_of("しかし")] / answer.bars[answer.bar_of("また")]

    assert odds("natural") != pytest.approx(odds("balanced"), rel=0.01)
    assert odds("tempered") ** 2 == pytest.approx(odds("natural") * odds("balanced"), rel=1e-3)


@pytest.mark.parametrize(
    ("first", "second", "jarring", "fitting"),
    [
        ("机は安いです。", "本は高いです。", "だが", "ですが"),
        ("机は安いですから", "本は高級品", "だが", "ですが"),
        ("机を見てください", "「本は高い。」", "だが", "ですが"),
        ("机は安い。", "本は高い。", "ですが", "だが"),
        ("机は安いよ", "本は高いね", "だが", "でも"),
    ],
)
def test_only_the_tempered_prior_keeps_to_the_register(predictor, first, second, jarring, fitting):
    def odds(prior):
        probabilities = predictor.predict(first, second, prior=prior).probabilities
        return probabilities[jarring] / probabilities[fitting]

    assert odds("tempered") < 0.001 * (odds("natural") * odds("balanced")) ** 0.5


def test_candidates_are_answered_exactly_and_without_frequency(predictor):
    words = ["また", "しかし", "従って", "したがって", "そればかりか"]
    answer = predictor.predict(FIRST, SECOND, prior="natural", candidates="、".join(words))
    assert (set(answer.probabilities), set(answer.bars), answer.top) == (
        {*words},
        {*words},
        "しかし",
    )
    assert sum(answer.probabilities.values()) == pytest.approx(sum(answer.groups.values())) == 1
    balanced = predictor.predict(FIRST, SECOND, "paper", "balanced").probabilities
    odds = answer.probabilities["また"] / answer.probabilities["しかし"]
    assert odds == pytest.approx(balanced["また"] / balanced["しかし"], rel=1e-3)


def test_a_pairs_own_candidates_come_before_those_for_all(predictor):
    pairs = [Pair(FIRST, SECOND, extra={"candidates": ["また", "だから"]}), Pair(FIRST, SECOND)]
    answers = predictor.predict_many(pairs, candidates=["でも", "なお"])
    assert [set(answer.probabilities) for answer in answers] == [
        {"また", "だから"},
        {"でも", "なお"},
    ]


@pytest.mark.parametrize(
    ("named", "dictionary"),
    [({}, "ipadic"), ({"mecab_kwargs": {"mecab_dic": "unidic_lite"}}, "unidic_lite")],
    ids=["bert-base-japanese", "bert-base-japanese-v3"],
)
def test_a_japanese_bert_gets_its_own_dictionary(tiny, tmp_path, named, dictionary):
    """The files are shaped like the published ones: the first has only .bin weights."""
    folder = tmp_path / "bert"
    folder.mkdir()
    shutil.copy(f"{tiny}/vocab.txt", folder)
    model = AutoModelForMaskedLM.from_pretrained(tiny)
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    model.config.tokenizer_class = "BertJapaneseTokenizer"
    model.config.save_pretrained(folder)
    config = {"do_lower_case": False, "word_tokenizer_type": "mecab", "model_max_length": 512}
    config |= {"subword_tokenizer_type": "wordpiece"} | named
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    predictor = Predictor.load(folder)
    [loaded] = predictor.encoder.layout._tokenizer.word_tokenizer.mecab.dictionary_info
    assert dictionary in loaded["filename"]
    assert predictor.predict(FIRST, SECOND).top == "しかし"
