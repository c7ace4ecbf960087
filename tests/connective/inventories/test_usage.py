"""What a sentence's ending says, and the connectives that it rules out."""

from typing import get_args

import pytest

from connective.checker.repairs import as_reason
from connective.data import read_data
from connective.formats.documents.manuscript import Manuscript
from connective.inventories.inventory import shipped_inventory
from connective.inventories.usage import ruled_out_by
from connective.japanese.modality import Modality, modalities_of
from connective.japanese.opening import find_opening
from tests.checks import findings_of
from tests.toys import revised

STATED = {"reason", "conjecture"}  # granted generously, so these tests leave them aside


@pytest.mark.parametrize(
    ("sentence", "modalities"),
    [
        ("窓を閉めてください。", {"request"}),
        ("早く寝なさい！", {"request"}),
        ("すぐに逃げろ。", {"request"}),
        ("手伝ってくれませんか。", {"request", "question"}),
        ("少し休みましょう。", {"invitation"}),
        ("一緒に帰ろうよ。", {"invitation"}),
        ("来年は留学するつもりです。", {"intention"}),
        ("店を変えようと思います。", {"intention"}),
        ("水が飲みたいです。", {"wish"}),
        ("バスが遅れてしまいました。", {"happening"}),
        ("僕は皿を洗った。", {"own-act"}),
        ("もう帰れよ。", {"request"}),
        ("漢字を覚えましょう。", {"invitation"}),
        ("海へ行きませんか。", {"invitation", "question"}),
        ("安いと思いませんか。", {"question"}),
        ("何を作りましょうか。", {"question"}),
        ("中は空ではないですか。", set()),
        ("弟は一人で行くつもりだ。", set()),
        ("鍵をかけたつもりだ。", set()),
        ("祭りは中止になりました。", {"happening"}),
        ("肩が痛くなった。", {"happening"}),
        ("道が混んでいます。", {"happening"}),
        ("とても暑いです。", {"happening"}),
        ("辞書を引くのが早い。", set()),
        ("私は涙を流した。", set()),
        ("雨みたいです。", set()),
        ("値は変わるでしょう。", set()),
        ("これが問題となろう。", set()),
        ("ごめんなさい。", set()),
        ("私は音に気づいた。", set()),
        ("バスは止まらなかった。", set()),
        ("「来てください」と彼は言った。", set()),
    ],
)
def test_an_ending_shows_what_the_sentence_does(sentence, modalities):
    assert modalities_of(sentence) - STATED == modalities


@pytest.mark.parametrize(
    ("sentence", "is_reason"),
    [
        ("雨だからです。", True),
        ("費用がかかるためと考えられる。", True),
        ("時間がないのだ。", True),
        ("楽しいから。", True),
        ("私は中国から来ました。", False),
        ("試験のために勉強します。", False),
        ("交通事故です。", False),
        ("味は店によって違います。", False),
        ("町は静かですが、家賃が高いです。", False),
        ("誰がそれを信じるだろうか。", True),
        ("母が入院しまして。", True),
    ],
)
def test_a_reason_is_told_from_its_lookalikes(sentence, is_reason):
    assert ("なぜなら" not in ruled_out_by(sentence)) == is_reason


@pytest.mark.parametrize(
    "text",
    [
        "通訳になりたいです。そのため、来年留学するつもりです。",
        "残りわずかです。そのため、お早めにお求めください。",
        "坂の上に着いた。そこで、車は止まった。",
        "彼は神様だ。というのは、冗談だ。",
        "正直に話せ。そうすれば、許してやろう。",
        "夢だったのか。それとも、現実だったのか……。",
        "歩くか。それとも、バスに乗るかを決めよう。",
    ],
)
def test_a_word_in_another_sense_is_let_pass(text):
    assert findings_of(Manuscript.from_text(text, "a.txt")) == []


def test_every_spelling_obeys_its_headword():
    ruled_out = ruled_out_by("傘を持って来てください。")
    assert {"そのため", "その為", "何故なら"} <= ruled_out and not {
        "だから",
        "ですから",
    } & ruled_out


def test_the_table_names_only_known_words_and_modalities():
    inventory = shipped_inventory()
    for row in read_data("usage.csv"):
        assert inventory[row["word"]].headword == row["word"]
        assert all(word in inventory for word in row["instead"].split())
        assert {*row["needs"].split(), *row["refuses"].split()} <= set(get_args(Modality))


@pytest.mark.parametrize(
    ("was", "becomes"),
    [
        ("海がきれいです", "海がきれいだからです"),
        ("値段が安いです", "値段が安いからです"),
        ("家族に会いたいです", "家族に会いたいからです"),
        ("昨日は雨でした", "昨日は雨だったからです"),
        ("毎日勉強します", "毎日勉強するからです"),
        ("友だちが来ました", "友だちが来たからです"),
        ("本を読みました", "本を読んだからです"),
        ("病院へ行きました", "病院へ行ったからです"),
        ("お金がありません", "お金がないからです"),
        ("肉を食べませんでした", "肉を食べなかったからです"),
        ("意味が分かりません", "意味が分からないからです"),
        ("兄が住んでいますよ", "兄が住んでいるからです"),
        ("好きではありません", "好きではないからです"),
        ("準備しております", "準備しているからです"),
        ("雪が降りました", "雪が降ったからです"),
        ("次の駅で降ります", "次の駅で降りるからです"),
        ("六時におきます", "六時におきるからです"),
        ("予定がございます", "予定があるからです"),
        ("海が好きからです", "海が好きだからです"),
        ("雨が降りますからです", "雨が降るからです"),
        ("値段が高い", "値段が高いからだ"),
        ("時間が足りない", "時間が足りないからだ"),
        ("費用が問題である", "費用が問題であるからである"),
    ],
)
def test_an_ending_is_repaired_into_a_reason(was, becomes):
    text = f"答えは一つ。なぜなら、{was}。"
    [finding] = findings_of(Manuscript.from_text(text, "a.txt"))
    repair = finding.suggestions[0]
    assert revised(text, [repair.edit]) == text.replace(was, becomes)
    assert becomes.endswith(repair.word) and not repair.word.startswith(("から", "だから", "、"))


def test_an_ending_with_no_sure_plain_form_gets_no_repair():
    assert as_reason({}, "だ") is None
    [finding] = findings_of(Manuscript.from_text("傘が要る。なぜなら、雨でしょう。", "a.txt"))
    assert [suggestion.word for suggestion in finding.suggestions] == ["なし"]


def test_a_suggestion_obeys_the_grammar():
    text = "会議は欠席いたします。だって、別の予定がございます。"
    [finding] = findings_of(Manuscript.from_text(text, "a.txt"))
    assert [suggestion.word for suggestion in finding.suggestions] == ["なし"]


@pytest.mark.parametrize(
    ("sentence", "opens"),
    [("それでもよいです。", False), ("それでも構いません。", False), ("それでもよい本だ。", True)],
)
def test_soredemo_before_a_verdict_is_no_connective(sentence, opens):
    assert bool(find_opening(sentence, shipped_inventory())) == opens
