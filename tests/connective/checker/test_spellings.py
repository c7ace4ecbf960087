"""Which letters are a connective, and which only look like one."""

import pytest

from connective.checker.spellings import KOYOBUN
from connective.checker.style import Style
from connective.data import read_data
from connective.formats.documents.manuscript import Manuscript
from tests.checks import findings_of
from tests.toys import revised


def found_in(text, kind="house-style"):
    findings = findings_of(Manuscript.from_text(text, "a.txt"), style=Style(preset="公用文"))
    return [finding for finding in findings if finding.kind == kind]


def fixed(text):
    return revised(text, [finding.fix for finding in found_in(text) if finding.fix])


@pytest.mark.parametrize(("word", "wanted"), KOYOBUN.items())
def test_every_word_of_the_preset_is_fixed_at_the_head_of_a_sentence(word, wanted):
    assert fixed(f"期限は明日だ。{word}、印鑑が要る。") == f"期限は明日だ。{wanted}、印鑑が要る。"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("迅速且つ正確に行う。", "迅速かつ正確に行う。"),
        ("調査を行い、併せて、結果を公表する。", "調査を行い、あわせて、結果を公表する。"),
        ("然しながら問題は残る。", "しかしながら問題は残る。"),
        ("何故ならば雨だからだ。", "なぜならば雨だからだ。"),
        ("それ故に失敗した。", "それゆえに失敗した。"),
        ("申請者は先ず窓口へ行く。先ずは並ぶ。", "申請者はまず窓口へ行く。まずは並ぶ。"),
        ("値段は寧ろ安い。", "値段はむしろ安い。"),
        ("こどもおよび保護者が対象だ。", "こども及び保護者が対象だ。"),
        ("絵本およびまんがを貸す。", "絵本及びまんがを貸す。"),
        ("みかんおよびももを売る。", "みかん及びももを売る。"),
        ("かぎおよびつえを預かる。", "かぎ及びつえを預かる。"),
        ("読むことおよび書くことを学ぶ。", "読むこと及び書くことを学ぶ。"),
        ("ひらがなおよび漢字で書く。", "ひらがな及び漢字で書く。"),
        ("からだおよび心を鍛える。", "からだ及び心を鍛える。"),
        ("よこおよびたての長さを測る。", "よこ及びたての長さを測る。"),
        ("雨が降り、又、風も吹いた。", "雨が降り、また、風も吹いた。"),
        ("又この件は保留する。", "またこの件は保留する。"),
    ],
)
def test_a_connective_is_fixed_wherever_it_stands(text, wanted):
    assert fixed(text) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "先生をおよびしています。",
        "先生、およびしましょうか。",
        "タクシーおよびいたしますか。",
        "皆様およびたてして申し訳ありません。",
        "お客様および出しいたします。",
        "社長がおよびです。",
        "およびでないと言われた。",
        "被害は全国におよび、今も続く。",
        "そのことは聞きおよびました。",
        "又三郎も来た。",
        "又貸しは禁止だ。",
        "尚さんが来た。",
        "所が変われば品も変わる。",
        "店のならびに銀行がある。",
        "今日またはずれた。",
        "三社が合併し、社名を変えた。",
        "但し書きを読む。",
        "会合に併せて、展示を行う。",
        "一先ず帰る。",
        "鼻が、詰まり、苦しい。",
    ],
)
def test_a_lookalike_is_no_finding(text):
    assert found_in(text) == []


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("又本件は保留する。", "また"),
        ("参加者は、尚、健、翔の三人だ。", "なお"),
        ("田中、尚、そして私が行く。", "なお"),
    ],
)
def test_what_may_be_a_name_is_told_but_not_fixed(text, word):
    [finding] = found_in(text)
    assert finding.fix is None and finding.suggestions[0].word == word


@pytest.mark.parametrize("phrase", [row["example"] for row in read_data("ga-phrases.csv")])
def test_the_ga_of_a_set_phrase_makes_no_turn(phrase):
    assert found_in(f"{phrase}が、後悔した。", "double-ga") == []


@pytest.mark.parametrize(
    "clauses",
    [
        "苦戦したが勝ちました",
        "迷ったが最後に決めた",
        "高いがいい品だった",
        "各駅停車だが早いから乗った",
    ],
)
def test_a_turn_before_the_same_letters_still_counts(clauses):
    assert found_in(f"{clauses}が、後悔した。", "double-ga")
