import io

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from connective import TsunagiError
from connective.checker.editing import as_typed, outline_of, rewritten, with_outline
from connective.formats.documents.manuscript import Manuscript

TEXTS = st.lists(st.sampled_from(["雨だ。", "また、", "髙", "a", "\n", "\r\n", "\n\n"])).map(
    "".join
)


@given(TEXTS, TEXTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp932"]))
def test_a_file_comes_back_reading_as_the_text_box_does(was, now, encoding):
    head, tail = "これは文章の始まりです。\r\n", "\n終わりです。\r\n"
    manuscript = Manuscript.from_bytes((head + was + tail).encode(encoding), "a.txt")
    content = rewritten(manuscript, as_typed(head + now + tail))
    assert as_typed(content.decode(encoding)) == as_typed(head + now + tail)
    assert content.decode(encoding).startswith(head) and content.decode(encoding).endswith("。\r\n")
    assert rewritten(manuscript, as_typed(manuscript.text)) == manuscript.content


@pytest.fixture
def word():
    document = docx.Document()
    document.add_heading("第二章　これまでの研究と、そこに残された課題について。")
    paragraph = document.add_paragraph("皿は安い。例えば、")
    paragraph.add_run("鍵").bold = True
    paragraph.add_run("は高い。だが、\n丈夫だ。")
    document.add_paragraph("本も高い。")
    for text in "価格は安い。", "納期は遅い。":
        document.add_paragraph(text, "List Bullet")
    document.add_heading("おわりに、これからの課題を述べる。")
    document.save(saved := io.BytesIO())
    return Manuscript.from_bytes(saved.getvalue(), "a.docx")


def test_an_outline_gives_a_word_files_passages_without_the_file(word):
    again = with_outline(word.text, word.name, outline_of(word))
    assert again.passages == word.passages and len(word.passages) == 3


def test_word_keeps_the_formatting_between_two_changes(word):
    text = (
        word.text.replace("例えば", "しかし")
        .replace("だが", "ただ")
        .replace("本も高い。", "本も高い。辞書もだ。")
    )
    paragraphs = docx.Document(io.BytesIO(rewritten(word, text))).paragraphs
    assert [run.text for run in paragraphs[1].runs if run.bold] == ["鍵"]
    assert [p.text for p in paragraphs[1:3]] == [
        "皿は安い。しかし、鍵は高い。ただ、\n丈夫だ。",
        "本も高い。辞書もだ。",
    ]


@pytest.mark.parametrize(("was", "now"), [("本も", "本\nも"), ("本も高い。\n", "")])
def test_word_refuses_what_it_would_get_wrong(word, was, now):
    with pytest.raises(TsunagiError, match="paragraphs"):
        rewritten(word, word.text.replace(was, now))
