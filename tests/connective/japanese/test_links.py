# ruff: noqa: E501
from typing import get_args

import pytest

from connective.data import read_data
from connective.inventories.inventory import shipped_inventory
from connective.japanese.clauses import splits_of
from connective.japanese.links import attach, join, links, refused_modality
from connective.japanese.modality import Modality

# A first sentence as typed, then the clause that it makes with each of these links.
LINKS = ["ので", "のに", "から", "ても", "ば", "たら", "と", "なら", "とき"]
FORMS = """
薬を飲んだ 薬を飲 んだので んだのに んだから んでも めば んだら むと んだなら んだとき
薬を飲みます。 薬を飲 みますので むのに みますから んでも めば んだら むと むなら むとき
学校へ行きました 学校へ行 きましたので ったのに きましたから っても けば ったら くと ったなら ったとき
学校へ行った。 学校へ行 ったので ったのに ったから っても けば ったら くと ったなら ったとき
会議を行った 会議を行 ったので ったのに ったから っても えば ったら うと ったなら ったとき
海で泳ぐよ 海で泳 ぐので ぐのに ぐから いでも げば いだら ぐと ぐなら ぐとき
勉強しません 勉強し ませんので ないのに ませんから なくても なければ なかったら ないと ないなら ないとき
友達がきた 友達が きたので きたのに きたから きても くれば きたら くると きたなら きたとき
天気がいい 天気が いいので いいのに いいから よくても よければ よかったら いいと いいなら いいとき
高かったです 高 かったので かったのに かったですから くても ければ かったら いと かったなら かったとき
静かだ 静か なので なのに だから でも であれば だったら だと なら なとき
明日は雨 明日は雨 なので なのに だから でも であれば だったら だと なら のとき
雨でした！ 雨 でしたので だったのに でしたから でも であれば だったら だと だったなら だったとき
時間がありません 時間が ありませんので ないのに ありませんから なくても なければ なかったら ないと ないなら ないとき
皿を割る 皿を割 るので るのに るから っても れば ったら ると るなら るとき
猫が死んだ 猫が死 んだので んだのに んだから んでも ねば んだら ぬと んだなら んだとき
"""


@pytest.mark.parametrize("row", FORMS.strip().splitlines())
def test_a_first_sentence_is_conjugated_for_each_link(row):
    first, stem, *endings = row.split()
    assert [attach(first, link) for link in LINKS] == [stem + ending for ending in endings]


@pytest.mark.parametrize(
    ("first", "link", "second", "joined"),
    [
        ("音楽を聞いています。", "ながら", "勉強します。", "音楽を聞きながら、勉強します。"),
        ("手を洗う", "あとで", "食べた。", "手を洗ったあとで、食べた。"),
        ("寝ました", "前に", "歯を磨きました。", "寝る前に、歯を磨きました。"),
        ("朝ご飯を食べなかった", "ないで", "出かけた", "朝ご飯を食べないで、出かけた"),
        ("本を読みます", "たり", "音楽を聞きます。", "本を読んだり、音楽を聞いたりします。"),
        ("質問がございます", "たら", "どうぞ。", "質問がございましたら、どうぞ。"),
        ("行くんです", "ので", "急ぎます。", "行くので、急ぎます。"),
        ("頭が痛いんです。", "から", "帰ります。", "頭が痛いから、帰ります。"),
        ("休みなんです。", "から", "寝ます。", "休みだから、寝ます。"),
        ("行かないです", "ので", "暇です。", "行かないので、暇です。"),
        ("学生ではない", "ば", "入れない。", "学生でなければ、入れない。"),
        ("守ってゆく", "ても", "減る。", "守っていっても、減る。"),
        ("静かだ", "ながら", "眠る。", None),
        ("行かない", "てから", "眠る。", None),
        ("降るだろう", "たら", "やめる。", None),
    ],
)
def test_joining(first, link, second, joined):
    assert join(first, link, second) == joined


@pytest.mark.parametrize(
    ("sentence", "first", "link", "written"),
    [
        ("薬を飲んでも、熱が下がらない。", "薬を飲む", "ても", "でも"),
        ("薬を飲んだのに熱が下がらない。", "薬を飲んだ", "のに", "のに"),
        ("部屋が静かなので、よく眠れる。", "部屋が静かだ", "ので", "なので"),
        ("雨だったら、家にいます。", "雨だ", "たら", "たら"),
        ("駅に着きましたら、お電話します。", "駅に着きます", "たら", "たら"),
        ("安くなければ買わない。", "安くない", "ば", "ば"),
        ("高いですけれども、買います。", "高いです", "けど", "けれども"),
        ("手を洗ってから食べる。", "手を洗う", "てから", "てから"),
    ],
)
def test_a_sentence_comes_apart_and_back(sentence, first, link, written):
    [split] = splits_of(sentence)
    assert (split.first, split.link.word) == (first, link)
    assert sentence[split.start : split.end] == written
    assert attach(first, split.spelling, keep_polite=True) == sentence[: split.end]
    assert sentence[split.second_start :] == split.second


def test_a_wrong_form_is_found_and_does_not_come_back():
    [split] = splits_of("今日は日曜日だので、銀行は休みです。")
    assert attach(split.first, split.spelling) == "今日は日曜日なので"


@pytest.mark.parametrize(
    "sentence",
    [
        "この箱は本を運ぶのに便利だ。",
        "東京から、友達が来た。",
        "彼は行くと言った。",
        "「雨だから、やめよう」と彼は言った。",
        "本を読んでいる。",
        "雨が降ったからです。",
        "雨が降ろうが構わない。",
        *(row["example"] for row in read_data("link-phrases.csv")),
    ],
)
def test_what_is_no_link_is_left_alone(sentence):
    assert splits_of(sentence) == []


def test_what_may_follow_a_link():
    assert refused_modality("のに", "傘を持って行ってください。") == "request"
    assert refused_modality("と", "一緒に行きましょう。") == "invitation"
    assert refused_modality("たら", "一緒に行きましょう。") is None
    assert refused_modality("と", "駅がありますから、そこで待ってください。") is None


def test_the_table_names_only_what_exists():
    for link in links().values():
        assert set(link.refuses) <= set(get_args(Modality))
        assert set(link.instead) <= set(links())
        assert not link.connective or link.connective in shipped_inventory()


def test_ba_is_not_offered_for_to_before_a_request():
    """着けば、電話してください is as wrong as 着くと."""
    assert [attach("駅に着く", word) for word in links()["と"].instead] == [
        "駅に着いたら",
        "駅に着くなら",
    ]
