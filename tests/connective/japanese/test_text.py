import pytest
from hypothesis import given
from hypothesis import strategies as st

from connective.errors import TsunagiError
from connective.japanese.text import check_sentences, normalise
from connective.pairs.pair import Pair

TYPED = st.text("あいカｶﾞ漢字 　\n\t、。，．,.!?！aZ1「」\u200b", max_size=20)


@pytest.mark.parametrize(
    "typed",
    [
        "今日は、ガスが止まった",
        "今日は，ガスが止まった．",
        "今日は,ガスが止まった.",
        "今日は､ｶﾞｽが止まった｡",
        "　今日は、 ガスが\r\n止まった。 ",
        "今日は、カ\u3099スが止まった。。",
    ],
)
def test_text_as_typed_is_the_clean_text(typed):
    assert normalise(typed) == "今日は、ガスが止まった。"


def test_marks_inside_numbers_and_names_stay():
    assert normalise("Vue.jsは3.5で1,000倍だ") == "Vue.jsは3.5で1,000倍だ。"


@given(TYPED)
def test_space_around_a_sentence_changes_nothing(text):
    assert normalise(f" \n{text}　") == normalise(text)


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        (" \n", "猫だ", "first sentence is empty"),
        ("犬だ", "。", "second sentence is empty"),
        ("I like dogs.", "猫だ", "doesn't look like Japanese"),
        ("犬だ", "我们喜欢这只猫", "doesn't look like Japanese"),
        ("あ" * 2001, "猫だ", "limit is 2,000"),
        ("犬\ud800だ", "猫だ", "U\\+D800"),
    ],
)
def test_bad_input_names_its_cause(first, second, cause):
    with pytest.raises(TsunagiError, match=cause):
        check_sentences(first, second)


def test_a_pair_has_one_key_and_split_however_it_is_typed():
    clean, typed = Pair("ガスだ。", "猫だ。"), Pair(" ｶﾞｽだ", "猫だ．")
    assert (clean.key, clean.split) == (typed.key, typed.split)


def test_splits_never_change_between_releases():
    splits = [Pair("犬だ。", "猫だ。", extra={"document": f"d{n}"}).split for n in range(20)]
    assert {n: split for n, split in enumerate(splits) if split != "train"} == {
        3: "dev",
        10: "dev",
        16: "test",
    }
