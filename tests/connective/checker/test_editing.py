from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from connective.checker.comparing import edits_between
from connective.checker.editing import as_typed, rewritten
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


@given(TEXTS, TEXTS)
def test_the_edits_between_two_texts_make_one_of_the_other(was, now):
    edits = list(edits_between(was, now))
    assert all(one.end <= other.start for one, other in pairwise(edits))
    for start, end, text in reversed(edits):
        was = was[:start] + text + was[end:]
    assert was == now


def test_edits_are_of_whole_words_and_leave_what_lies_between():
    was = "雨だ。また、鍵は高い。だが、丈夫だ。"
    edits = edits_between(was, "雨だ。そのため、鍵は高い。ところが、丈夫だ。")
    assert [(was[i:j], text) for i, j, text in edits] == [
        ("また", "そのため"),
        ("だが", "ところが"),
    ]
