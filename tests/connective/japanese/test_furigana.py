import pytest

from connective.inventories.usage import ruled_out_by
from connective.japanese.furigana import without_furigana
from connective.pairs.pair import Pair

WITH_AND_WITHOUT = [
    ("雨（あめ）が降（ふ）った。", "雨が降った。"),
    ("例(たと)えば、食（た）べ物（もの）だ。", "例えば、食べ物だ。"),
    ("例えば（たとえば）、お金（おかね）だ。", "例えば、お金だ。"),
    ("学（がっ）校（こう）の時（と）計（けい）", "学校の時計"),
    ("今日（きょう）も明日（あした）も日本（にほん）にいる。", "今日も明日も日本にいる。"),
    ("｜試合《しあい》は中止《ちゅうし》だ。", "試合は中止だ。"),
    ("天気[てんき]が 悪[わる]い。", "天気が 悪い。"),
    ("電車【でんしゃ】に乗〈の〉る。", "電車に乗る。"),
    ("<ruby>猫<rp>(</rp><rt>ねこ</rt><rp>)</rp></ruby>だ。", "猫だ。"),
    ("３人（さんにん）で1日（ついたち）の10時（じ）に", "３人で1日の10時に"),
    ("二人（ふたり）は三日（みっか）に六本（ろっぽん）買（か）う。", "二人は三日に六本買う。"),
    ("お母（かあ）さんと人々（ひとびと）", "お母さんと人々"),
    ("陽翔（はると）くんと王（ワン）さん", "陽翔くんと王さん"),
    ("毎朝新聞（しんぶん）を読 （よ）む。", "毎朝新聞を読む。"),
    ("山田太郎（やまだ たろう）の本棚（ホンダナ）", "山田太郎の本棚"),
    ("テレビ（てれび）と犬（オス）と猫（ねこ）", "テレビと犬（オス）と猫"),
    (
        "私（わたし）は一生懸命（いっしょうけんめい）勉強（べんきょう）した。",
        "私は一生懸命勉強した。",
    ),
]


@pytest.mark.parametrize(("printed", "plain"), WITH_AND_WITHOUT)
def test_a_pair_with_furigana_is_the_same_pair(printed, plain):
    assert without_furigana(printed) == plain
    with_it, without = Pair(printed, printed), Pair(plain, plain)
    assert (with_it.key, with_it.split) == (without.key, without.split)


@pytest.mark.parametrize(
    "text",
    [
        "東京（とうきょうではない）に住む。",
        "猫（三匹）がいる。",
        "猫（たま）がいる。",
        "犬（オス）を飼う。",
        "学生（なら）安い。",
        "学生（が）来た。",
        "雨（だから・なのに）行く。",
        "行くの（の）だ。",
        "小説《こころ》を読む。",
        "雨だ。（あめ）",
    ],
)
def test_a_real_parenthesis_stays(text):
    assert without_furigana(text) == text
    assert len(Pair(text, text).keys) == 1


def test_grammar_reads_through_furigana():
    assert "ところが" in ruled_out_by("来（き）て下（くだ）さい。")
