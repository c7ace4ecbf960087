"""The rules that need no model, at the links inside a sentence."""

import pytest

from connective.data import read_data
from connective.formats.documents.manuscript import Manuscript
from connective.japanese.link_mistakes import mistakes_in
from connective.japanese.politeness import polite
from connective.japanese.predicates import predicate_of
from tests.checks import findings_of
from tests.toys import revised


def found_in(text, name="a.txt", **settings):
    return findings_of(Manuscript.from_text(text, name), **settings)


def offers(text, **settings):
    [finding] = found_in(text, **settings)
    assert finding.pair is None  # or the page would save a link as a label for two sentences
    return [revised(text, [edit]) for _, edit in finding.edits]


@pytest.mark.parametrize("row", read_data("link-mistakes.csv"), ids=lambda row: row["written"])
def test_a_wrong_form_is_repaired(row):
    assert offers(row["example"]) == [row["repaired"]]
    assert found_in(row["repaired"]) == []


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("この町は静かだのに、人が多い。", "この町は静かなのに、人が多い。"),
        ("高いだけど、買います。", "高いけど、買います。"),
        (
            "雨が降っているのに、傘を持って行ってください。",
            "雨が降っているから、傘を持って行ってください。",
        ),
        ("秋になると、いっしょに行きませんか。", "秋になったら、いっしょに行きませんか。"),
        ("春になると、花見に行きましょう。", "春になったら、花見に行きましょう。"),
        ("疲れているのに、最後まで走るつもりです。", "疲れていても、最後まで走るつもりです。"),
        ("難しいですが、しかし、やってみます。", "難しいですが、やってみます。"),
        ("雨だから、だから行かない。", "雨だから、行かない。"),
        ("安いが，質は悪くないが，売れない．", "安いが，質は悪くない．しかし，売れない．"),
    ],
)
def test_what_is_offered(text, offered):
    assert offered in offers(text)


def test_a_split_adds_no_second_connective():
    text = "安いですが、重いですが、でも買います。"
    assert offers(text, rules={"stacked": "off"}) == ["安いですが、重いです。でも買います。"]


@pytest.mark.parametrize(
    "text",
    [
        "工事中のため、迂回してください。",
        "何も知らないのに、口を出さないでください。",
        "ボタンを押すと、扉が開くことを確かめてください。",
        "熱いと、目に染みませんか。",
        "こうすると、きれいに見えませんか。",
        "明日は試験があるのに、弟はゲームをします。",
        "この箱は本を運ぶのに使ってください。",
        "彼は「日曜日だので、休みだ」と言った。",
        "ペンがなければ、私ので、書いてください。",
        "物価は安定し、消費も伸びた。",
        "薬を飲んだので、熱が下がった。",
        "好きなだけどうぞ。",
        "雨だと聞いた。",
    ],
)
def test_right_japanese_passes(text):
    assert found_in(text) == []


def test_the_name_double_ga_turns_off_every_repeated_link():
    text = "行きたいけど、お金がないけど、何とかする。"
    assert [finding.kind for finding in found_in(text)] == ["double-ga"]
    assert found_in(text, rules={"double-ga": "off"}) == []
    assert found_in(f"<!-- tsunagi-disable double-ga -->\n\n{text}", "a.md") == []


def test_a_baseline_of_the_last_release_still_knows_ga_twice():
    [finding] = found_in("早朝に出発したが、渋滞したが、間に合った。")
    assert finding.fingerprint == "683b08b05d45e603"


def test_a_split_leaves_markup_whole():
    [finding] = found_in("安いが、**重いが**、よく売れる。", "a.md")
    assert finding.suggestions and finding.edits == []


@pytest.mark.parametrize(
    ("plain", "wanted"),
    [
        ("行かなかった", "行きませんでした"),
        ("勉強しない", "勉強しません"),
        ("読んでいる", "読んでいます"),
        ("来た", "来ました"),
        ("高かった", "高かったです"),
        ("静かだった", "静かでした"),
        ("学生である", "学生です"),
        ("時間がない", "時間がありません"),
        ("降るだろう", "降るでしょう"),
        ("行くのだ", "行くのです"),
        ("いらっしゃる", "いらっしゃいます"),
        ("行くまい", None),
    ],
)
def test_a_clause_is_made_polite(plain, wanted):
    assert polite(predicate_of(plain)) == wanted


@pytest.mark.parametrize("clause", ["部屋がきれい", "魚がきらい", "魚が嫌い"])
def test_a_na_adjective_that_ends_in_i_needs_its_na(clause):
    [mistake] = mistakes_in(f"{clause}ので、よく覚えています。")
    assert mistake.repaired == f"{clause}なので"
