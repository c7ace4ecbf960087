"""`unlikely` at the links inside a sentence."""

import pytest

from connective.checker.checking import Check, check
from connective.checker.configuration import Configuration
from connective.checker.judging.verdicts import key_of
from connective.formats.documents.manuscript import Manuscript
from connective.inference.predictor import Predictor
from connective.inventories.inventory import shipped_inventory
from connective.pairs.pair import Pair
from tests.checks import findings_of
from tests.toys import revised


def asked_in(text, name="a.txt"):
    checking = Check(Manuscript.from_text(text, name), Configuration(), shipped_inventory())
    return [(pair.first, pair.connective) for pair in checking.asked.values()]


def test_the_model_is_asked_about_a_reason_or_a_contrast():
    assert asked_in("静かなので、よく眠れる。") == [("静かだ", "ので")]
    assert asked_in("薬を飲んだのに、熱が下がらない。") == [("薬を飲んだ", "のに")]


@pytest.mark.parametrize(
    "text",
    [
        "すみませんが、窓を開けてください。",
        "この箱は本を運ぶのに便利だ。",
        "部屋が大きいのにびっくりした。",
        "東京から、友達が来た。",
        "彼は「雨なので、行かない」と言った。",
        "ボタンを押すと、扉が開く。",
        "<!-- tsunagi-disable unlikely -->\n\n静かなので、よく眠れる。",
    ],
)
def test_the_model_is_asked_about_nothing_else(text):
    assert asked_in(text, "a.md") == []


def test_a_links_verdict_is_kept_apart_from_a_joints():
    pair = Pair("安い", "重い。", "が")
    assert key_of(pair, "model") != key_of(pair.as_one_sentence(), "model")


def test_a_model_with_no_head_for_links_says_what_it_left(predictor):
    result = check("皿は安いので、鍵は高い。", predictor=predictor)
    assert result["findings"] == []
    assert "this model lacks" in result["not_checked"][0]


@pytest.mark.large_model
def test_the_default_model_tells_a_reason_from_a_contrast():
    predictor = Predictor.load("default")

    def found_in(text):
        return findings_of(Manuscript.from_text(text, "a.txt"), predictor)

    assert found_in("薬を飲んだのに、熱が全然下がりません。") == []
    [finding] = found_in(text := "薬を飲んだので、熱が全然下がりません。")
    assert (finding.kind, finding.written, finding.pair) == ("unlikely", "ので", None)
    offers = [revised(text, [edit]) for _, edit in finding.edits]
    assert "薬を飲んだのに、熱が全然下がりません。" in offers

    assert [each.kind for each in found_in("寺はきれいだので、人が来ない。")] == ["grammar"]
    [finding] = found_in("雨が降っているのに、傘を持って行ってください。")
    assert finding.kind == "grammar" and finding.suggestions[0].word in ("から", "ので")
