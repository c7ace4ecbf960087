import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connective import TsunagiError
from connective.exercises.reading import read_exercise

FIRST, SECOND = "雨が降った。", "試合は続いた。"
OPTIONS = ("だから", "しかし", "また")


def only_question(*boxes):
    [question] = read_exercise(*boxes)
    return question.first, question.second, question.options


@pytest.mark.parametrize(
    "blank",
    [
        "（　　）、",
        "( )",
        "（）",
        "＿＿＿、",
        "____, ",
        "【　】、",
        "（ Ａ ）、",
        "（①）、",
        "[ ]",
        "□□、",
        "（１）",
        "［Ａ］",
        "【41】",
    ],
)
def test_a_blank_of_any_shape_splits_the_text(blank):
    assert only_question(FIRST + blank + SECOND) == (FIRST, SECOND, ())


@pytest.mark.parametrize(
    "options",
    [
        "1 だから 2 しかし 3 また",
        "\n１．だから\n２．しかし\n３．また",
        "　①だから　②しかし　③また",
        "\nア　だから　イ　しかし　ウ　また",
        " a) だから b) しかし c) また",
        "\nA. だから B. しかし C. また",
        "\n(1) だから (2) しかし (3) また",
        "（だから・しかし・また）",
        "\nあ．だから　い．しかし　う．また",
        "\nあ だから　い しかし　う また",
        "⑴だから ⑵しかし ⑶また",
        "観客も帰らなかった。\n1 だから 2 しかし 3 また",
        "（2点）\n1 だから 2 しかし 3 また\n正解：2",
        "\n問1 （　）に入る言葉を選びなさい。\n1 だから 2 しかし 3 また",
        "\n選択肢：だから、しかし、また",
        "\n【だから／しかし／また】",
    ],
)
def test_the_options_that_follow_are_the_candidates(options):
    assert only_question(f"{FIRST}（　　）、{SECOND}{options}") == (FIRST, SECOND, OPTIONS)


@pytest.mark.parametrize(
    "boxes",
    [
        [f"{FIRST}（だから・しかし・また）、{SECOND}"],
        [f"{FIRST}（ア だから　イ しかし　ウ また）{SECOND}"],
        [f"問3　{FIRST}（　）、{SECOND}", "だから しかし また"],
        [f"{FIRST}（　）、{SECOND} 1 だから 2 しかし 3 また", "値段も安いです"],
        [FIRST, f"（　　）{SECOND} 1 だから 2 しかし 3 また"],
        ["雨が\n降った。（　）、試合は\n続いた。\n1 だから 2 しかし 3 また"],
        [f"A：{FIRST}\nB：（　　）、{SECOND}\n1 だから 2 しかし 3 また"],
        [f"A「{FIRST}」\nB「（　　）、{SECOND}」\n1 だから 2 しかし 3 また"],
        [f"「{FIRST}」「（　　）、{SECOND}」 1 だから 2 しかし 3 また"],
        [f"問題3\n{FIRST}（A）{SECOND}\n(1) だから (2) しかし (3) また"],
        [FIRST, f"（　）、{SECOND} 1 だから 2 しかし 3 また"],
        [f"文を読もう。（　）に入る語は？\n(1) {FIRST}（　）、{SECOND}\n①だから ②しかし ③また"],
    ],
)
def test_what_surrounds_the_question_stays_out_of_the_pair(boxes):
    assert only_question(*boxes) == (FIRST, SECOND, OPTIONS)


@pytest.mark.parametrize(
    "boxes",
    [
        [FIRST, SECOND],
        [f"{FIRST}（小雨だった）", SECOND],
        [f"{FIRST}[1]", SECOND],
        [FIRST, f"(2) {SECOND}"],
        [FIRST, f"○○さんの{SECOND}"],
        [FIRST, f"{SECOND}（　）は空欄だ。"],
        ["関数 f() を呼ぶ。", "__init__ が動く。"],
        [FIRST, "[] は空のリストだ。"],
    ],
)
def test_a_plain_pair_is_no_exercise(boxes):
    assert read_exercise(*boxes) == []


def test_too_many_blanks_are_refused():
    with pytest.raises(TsunagiError, match="31 blanks; the limit is 30"):
        read_exercise(FIRST + f"（　）、{SECOND}" * 31)


@pytest.mark.parametrize(("given", "cause"), [([1, 2], "list of words"), ("but,しかし", "'but'")])
def test_bad_candidates_are_named(given, cause):
    with pytest.raises(TsunagiError, match=cause):
        read_exercise(f"{FIRST}（　）、{SECOND}", "", given)


PARTS = st.lists(
    st.sampled_from([*"（）「」。、\n 1２①Aあ：＿", "（　）", "しかし", "また", "雨だ"]),
    max_size=14,
)


@settings(max_examples=200)
@given(PARTS.map("".join), PARTS.map("".join))
def test_any_text_gives_a_pair_from_it_or_a_refusal(first, second):
    try:
        questions = read_exercise(first, second)
    except TsunagiError:
        return
    for asked in questions:
        assert set(asked.first + asked.second + "".join(asked.options)) <= {*first, *second, "…"}
