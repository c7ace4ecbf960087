"""What the kind of text changes: the register's findings, the overuse of a word, the wording."""

import pytest

from connective.formats.documents.manuscript import Manuscript
from tests.checks import findings_of

DIARY = "朝は雨でした。でも、昼に晴れました。だから、公園へ行きました。"
REPORT = (
    "需要は増加傾向にある。なので、設備投資を拡大した。部品価格も上昇した。なので、利益率は低下した。"
    "人材の確保も課題である。なので、採用計画を再検討する。"
)


def marked(text, kind, **settings):
    findings = findings_of(Manuscript.from_text(text, "a.txt"), **settings)
    return [finding for finding in findings if finding.kind == kind]


@pytest.mark.parametrize(
    ("text", "genre", "words"),
    [
        (DIARY, None, []),
        (DIARY, "learner", []),
        (DIARY, "essay", ["でも", "だから"]),
        (DIARY, "business", ["でも", "だから"]),
        ("専門は経済です。でも、音楽も勉強しています。", None, []),
        ("電車は便利です。だから、毎日利用します。", "learner", []),
        (
            "明日は出られません。だから、来週はいかがでしょうか。",
            None,
            ["だから"],
        ),
        ("町は古びてきたと考えられる。なので、早く手を打つべきだ。", None, ["なので"]),
        ("おいしかったよ。ただし、値段は高いよ。", None, []),
        (REPORT, None, ["なので"] * 3),
        (REPORT, "learner", ["なので"] * 3),
        (REPORT, "casual", []),
        ("値は増えた。それで、計画を変えた。", "essay", ["それで"]),
        ("値は増えた。それで、計画を変えた。", "business", []),
    ],
)
def test_a_spoken_word_is_flagged_where_the_text_is_formal(text, genre, words):
    assert [finding.written for finding in marked(text, "register", genre=genre)] == words


def test_a_learner_is_told_why_in_easy_japanese(tsunagi, tmp_path):
    (file := tmp_path / "a.txt").write_text("雨です。それで、待ってください。", encoding="utf-8")
    said = tsunagi("check", file, "--no-model", "--genre", "learner").stdout
    assert "「それで」のあとに、「〜てください」や「〜なさい」は使えません。" in said
    (tmp_path / "tsunagi.toml").write_text('genre = "learner"', encoding="utf-8")
    assert tsunagi("check", file, "--no-model").stdout == said


def test_overuse_marks_the_uses_that_are_easiest_to_drop():
    filler = "調査の対象を拡大した。回答の傾向を分析した。結果は表に示す。"
    inner = f"{filler}また、地域差を検討した。{filler}\n\n"
    opening = f"また、年齢差も検討した。{filler}\n\n"
    found = marked(inner * 5 + opening * 6, "overuse")
    assert len(found) >= 3 and all("年齢差" in finding.sentence for finding in found)
    assert "11 of this text's 59 sentences" in found[0].why.en
    assert marked(inner * 5 + filler * 30, "overuse") == []
