import pytest

from connective import TsunagiError
from connective.exercise import asked_pair, read_exercise

FIRST, SECOND = "雨が降った。", "試合は続いた。"
OPTIONS = ("だから", "しかし", "また")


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
    ],
)
def test_a_blank_of_any_shape_splits_the_text(blank):
    assert read_exercise(FIRST + blank + SECOND) == (FIRST, SECOND, ())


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
        "\n選択肢：だから、しかし、また",
        "\n【だから／しかし／また】",
    ],
)
def test_the_options_that_follow_are_the_candidates(options):
    assert read_exercise(f"{FIRST}（　　）、{SECOND}{options}") == (FIRST, SECOND, OPTIONS)


@pytest.mark.parametrize(
    "boxes",
    [
        [f"{FIRST}（だから・しかし・また）、{SECOND}"],
        [f"{FIRST}（ア だから　イ しかし　ウ また）{SECOND}"],
        [f"問3　{FIRST}（　）、{SECOND}", "だから しかし また"],
        [FIRST, f"（　）、{SECOND} 1 だから 2 しかし 3 また"],
        [f"文を読もう。（　）に入る語は？\n(1) {FIRST}（　）、{SECOND}\n①だから ②しかし ③また"],
    ],
)
def test_what_surrounds_the_question_stays_out_of_the_pair(boxes):
    assert read_exercise(*boxes) == (FIRST, SECOND, OPTIONS)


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
    assert read_exercise(*boxes) is None


def test_several_blanks_are_refused():
    with pytest.raises(TsunagiError, match="2 blanks"):
        asked_pair(f"{FIRST}（　）、{SECOND}（　）、{FIRST}")


@pytest.mark.parametrize(("given", "cause"), [([1, 2], "list of words"), ("but,しかし", "'but'")])
def test_bad_candidates_are_named(given, cause):
    with pytest.raises(TsunagiError, match=cause):
        asked_pair(FIRST, SECOND, given)
