import textwrap

import pytest

from connective.formats.documents.manuscript import Manuscript
from tests.manuscripts import fixed, read

SENTENCES = [
    "私たちは毎年夏になると山の小屋で一週間を過ごしていた。",
    "しかし、今年は台風で道が崩れて行けなかった。",
    "そこで、海の近くにある古い宿を予約することにした。",
    "宿の主人は「よく来た。待っていた。」と笑った。",
    "また、夕食には朝に獲れた魚が並んだ。",
]


@pytest.mark.parametrize("margin", ["", "  "])
@pytest.mark.parametrize("width", range(10, 46))
def test_a_paragraph_may_be_wrapped_at_any_width(width, margin):
    wrapped = textwrap.indent(textwrap.fill("".join(SENTENCES), width), margin)
    assert read(f"夏の旅\n\n{wrapped}\n\n{wrapped}\n", "plain") == "//".join(
        ["/".join(SENTENCES)] * 2
    )


@pytest.mark.parametrize(
    "heading",
    [
        "第二章",
        "はじめに",
        "第三章　屋外に設置した場合の保守点検と部品交換の手順",
        "屋外に設置した場合の保守点検と部品交換の手順",
        "屋外に設置した場合の保守、点検および部品交換の手順と注意事項の一覧",
        "これまでの研究と、そこに残された課題について",
        "2.1 装置を屋外に設置する",
        "1. 点検の手順",
        "■ 点検の手順",
        "【点検】",
        "点検の手順（その1）",
        "電源を入れる",
        "なぜ点検が必要なのか",
        "＊　＊　＊",
        "----------",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_heading_is_no_sentence_and_ends_a_passage(heading, gap):
    body = "点検は半年に一度行う必要がある。ただし、海の近くでは毎月行う。"
    expected = body.replace("。た", "。/た")
    assert read(f"{body}{gap}{heading}\n{body}\n", "plain") == f"{expected}||{expected}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "雨だ。\nしかし、行く。\nまた、走る。\n\n風だ。",
            "雨だ。/しかし、行く。/また、走る。//風だ。",
        ),
        ("雨が降った\nしかし、出かけた\n風も吹いた\n", "雨が降った/しかし、出かけた/風も吹いた"),
        ("　雨だ。\n　しかし、行く。\n　また、走る。", "雨だ。//しかし、行く。//また、走る。"),
        (
            "雨だ。寒い。\nしかし、行く。走る。\n風だ。",
            "雨だ。/寒い。//しかし、行く。/走る。//風だ。",
        ),
        (
            "朝から雨が降ったので、\n私は傘を\n持って出た。",
            "朝から雨が降ったので、私は傘を持って出た。",
        ),
        (
            "結果は次のとおり\n価格は安い\nしかし納期は遅い",
            "結果は次のとおり/価格は安い//しかし納期は遅い",
        ),
        ("> 雨だ。しかし、私は\n> 行く。", "雨だ。/しかし、私は行く。"),
        (
            "朝の散歩には、私も同行してリージェント\n・パークを歩いた。木の枝からは緑の若芽\nが出ていた。",
            "朝の散歩には、私も同行してリージェント・パークを歩いた。/木の枝からは緑の若芽が出ていた。",
        ),
        ("皿は安い。\nしかし、鍵は高い", "皿は安い。//しかし、鍵は高い"),
        (
            "雨だ。\n・傘を買う。\n・靴を\n　買う。\n風だ。",
            "雨だ。||・傘を買う。||・靴を買う。||風だ。",
        ),
        (
            "　彼は、\n「行くよ」\n　と言った。しかし、来ない。",
            "彼は、「行くよ」と言った。/しかし、来ない。",
        ),
        ("雨だ。\n<!-- a\nまた、b。 -->\n風だ。<!--c-->雪だ。", "雨だ。//風だ。/雪だ。"),
    ],
)
def test_what_a_line_break_means(text, expected):
    assert read(text, "plain") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("絵画《睡蓮》と大作《ひまわり》を見た。", "絵画《睡蓮》と大作《ひまわり》を見た。"),
        ("大作《ひまわり》｜展示［＃「展示」に傍点］。", "大作《ひまわり》｜展示。"),
        ("明日試合《しあい》の後で《睡蓮》を見た。", "明日試合の後で《睡蓮》を見た。"),
        ("風が吹《ふ》いた。", "風が吹いた。"),
        ("｜本気《マジ》で絵画《睡蓮》を見た。", "本気で絵画《睡蓮》を見た。"),
        (
            "|宇宙《Space》と｜強敵（とも）だ。《《しかし》》、行く。",
            "宇宙と強敵だ。/しかし、行く。",
        ),
        ("[[rb:本気 > マジ]]だ。\n[newpage]\n[chapter:二]\n雨だ。", "本気だ。||雨だ。"),
        ("※［＃始め二重山括弧、1-1-52］あ※［＃終わり二重山括弧、1-1-53］だ。", "《あ》だ。"),
        ("雨［＃「※［＃「木」、1-85-54］」に傍点］※［＃「木」、1-99-99］だ。", "雨※だ。"),
        ("港［＃割り注］横浜。昔は村。［＃割り注終わり］に着いた。", "港に着いた。"),
        (
            "雨だ。\n［＃３字下げ］春が来た。［＃「春が来た。」は中見出し］\n風だ。",
            "雨だ。||風だ。",
        ),
        ("［＃ここから大見出し］\n春だ。\n［＃ここで大見出し終わり］\n風だ。", "風だ。"),
        ("春［＃「春」は同行中見出し］　風が吹いた。", "風が吹いた。"),
        ("［＃ここから２字下げ］\n雨だ。\n［＃ここで字下げ終わり］\n風だ。", "雨だ。//風だ。"),
        ("雨だ。\n" * 70 + "\n試合《しあい》だ。", "雨だ。/" * 70 + "/試合だ。"),
    ],
    ids=lambda text: text[:8],
)
def test_the_notation_of_aozora_and_web_novels(text, expected):
    assert read(text, "plain") == expected


def test_a_word_with_ruby_is_not_replaced():
    assert fixed("雨だ。又《また》、風だ。", "plain", "又", "しかし") is None
    assert fixed("雨だ。｜風《かぜ》だ。", "plain", "", "また、") == "雨だ。また、｜風《かぜ》だ。"


def test_a_colophon_is_reported():
    text = "雨だ。\n底本：全集\n入力した。また、直した。"
    [skipped] = Manuscript.from_text(text, "a.txt").skipped
    assert text[skipped.start : skipped.end] == text[4:]
