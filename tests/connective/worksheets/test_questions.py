import io
from zipfile import ZipFile

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from connective.data import read_data
from connective.errors import TsunagiError
from connective.formats.documents.manuscript import Manuscript
from connective.inventories.notes import note_on
from connective.inventories.objections import grammar_against
from connective.japanese.readings import with_readings
from connective.worksheets.blanks import blanks_in
from connective.worksheets.questions import Question, questions_from
from connective.worksheets.sheet import GAP, Sheet
from connective.worksheets.word import as_word
from tests.worksheets import TEXT, believing, questions_in


def blanks_of(text, level=None):
    return blanks_in(Manuscript.from_text(text, "a.txt"), level)


def test_every_distractor_has_a_note_and_none_fits_anywhere():
    for row in read_data("distractors.csv"):
        for word in f"{row['distractors']} {row['reserves']}".replace("/", " ").split():
            assert note_on(word, is_link=row["kind"] == "link"), word
            assert word not in ("そして", "また", "て")


def test_the_answers_are_the_authors_and_no_question_shows_another_s():
    questions = questions_in(TEXT)
    assert [q.options[q.key - 1] for q in questions] == ["だから", "でも", "のに"]
    assert all(len(set(q.options)) == 4 for q in questions)
    shown = "".join(q.blank.before + q.blank.after for q in questions)
    assert not any(word in shown for word in ("だから", "でも", "のに"))
    # ので could be asked about, but the first question prints its sentence.
    assert "ので" in [blank.answer for blank in blanks_of(TEXT)]
    assert questions == questions_in(TEXT)


def test_a_link_s_options_are_conjugated():
    [blank] = blanks_of("しかし、薬を飲んだのに、熱が下がりません。")
    assert (blank.before, blank.after) == ("薬を", "、熱が下がりません。")
    assert [blank.printed(word) for word in ("のに", "ば")] == ["飲んだのに", "飲めば"]


@pytest.mark.parametrize(
    ("shares", "never"),
    [
        ({"しかし": 0.8, "例えば": 0.1}, "例えば"),
        ({"しかし": 0.7, "要するに": 0.2}, "つまり"),  # of a relation that could hold too
    ],
)
def test_a_word_that_might_fit_is_no_distractor(shares, never):
    for noun in "雨", "雪", "霧", "風", "雷", "波":
        [blank] = blanks_of(f"朝から{noun}が強かった。しかし、試合は続いた。")
        [question] = questions_from([blank], [believing(blank, shares)])
        assert never in blank.offers.words
        assert never not in question.options


def test_a_word_that_the_model_doubts_is_not_asked_about():
    [blank] = blanks_of("朝から雨が強かった。しかし、試合は中止になった。")
    with pytest.raises(TsunagiError, match="exactly one answer"):
        questions_from([blank], [believing(blank, {"そのため": 0.7, "しかし": 0.2})])


def test_a_level_holds_for_every_option():
    questions = questions_in(TEXT, "N5")
    assert [q.blank.answer for q in questions] == ["だから", "でも"]
    assert {note_on(word).level for q in questions for word in q.options} == {"N5"}


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("取り扱いが難しい", [("取", "と"), ("扱", "あつか"), ("難", "むずか")]),
        ("終了後の語", [("終了", "しゅうりょう"), ("後", "ご"), ("語", "ご")]),
        ("日本に一人で三百日いた", [("日本", "にほん"), ("一人", "ひとり")]),
    ],
)
def test_readings_stand_over_the_kanji_alone(text, read):
    assert [ruby for ruby in with_readings(text) if ruby.reading] == read


@given(st.text("雨が降る一人十分 　aヶ々、\n", max_size=12), st.sampled_from(["", "大", "一"]))
def test_readings_never_change_the_text(text, around):
    assert "".join(ruby.text for ruby in with_readings(text, around, around)) == text


def test_word_opens_the_sheet_and_the_text_stays_text():
    questions = questions_in(TEXT)
    content = as_word(Sheet.of(questions, "<a>&\x07.txt", None, furigana=False))
    paragraphs = docx.Document(io.BytesIO(content)).paragraphs
    texts = [paragraph.text for paragraph in paragraphs]
    assert "<a>&.txt" in texts[0]
    assert f"問3　薬を{GAP}、熱が下がりません。" in texts
    [key] = [n for n, p in enumerate(paragraphs) if p.style.paragraph_format.page_break_before]
    assert texts.index(f"問3　正解：{questions[2].key} 飲んだのに") > key
    with ZipFile(io.BytesIO(as_word(Sheet.of(questions, "", None, furigana=True)))) as archive:
        assert ">くすり</w:t></w:r></w:rt>" in archive.read("word/document.xml").decode()


def test_the_key_gives_the_grammar_against_a_distractor():
    [blank] = blanks_of("朝から雨が強かった。しかし、試合は続いた。")
    question = Question(blank, ("しかし", "なぜなら", "例えば", "つまり"))
    [item] = Sheet.of([question], "", None, furigana=False).items
    assert item.reasons[1].en == grammar_against("なぜなら", blank.pair.first, blank.pair.second).en
