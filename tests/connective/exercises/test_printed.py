"""Exercises as test papers, textbooks and drills print them, each with its right reading.

A reading is `first|second|options` for a blank between two sentences, and `before_after|options`
for one inside a sentence.
"""

import pytest

from connective import TsunagiError
from connective.exercises.reading import read_exercise

RAIN = "雨が降った。|試合は続いた。|だから しかし また それに"
ASKED = "雨が降った。（　　）、試合は続いた。"
FOUR = "1 だから 2 しかし 3 また 4 それに"

FURIGANA = [
    (
        "果物（くだもの）が好（す）きです。（　　）、りんごをよく食（た）べます。\n"
        "1 しかし　2 それとも　3 例（たと）えば　4 一方（いっぽう）",
        "果物が好きです。|りんごをよく食べます。|しかし それとも 例えば 一方",
    ),
    (
        "田中（たなか）：明日（あした）は休（やす）みです。\n"
        "王（ワン）：（　　）、映画（えいが）を見（み）ませんか。\n①じゃあ　②でも",
        "明日は休みです。|映画を見ませんか。|じゃあ でも",
    ),
    (f"雨《あめ》が降《ふ》った。（　）、｜試合《しあい》は続《つづ》いた。{FOUR}", RAIN),
    (f"雨[あめ]が降[ふ]った。[　]、試合[しあい]は続[つづ]いた。\n{FOUR}", RAIN),
    (f"あめ　ふ　　　　しあい　つづ\n{ASKED}\n{FOUR}", RAIN),
    (f"雨あめが降ふった。（　　）、試合しあいは続つづいた。\n{FOUR}", RAIN),
    (f"雨\nあめ\nが降\nふ\nった。（　　）、試合\nしあい\nは続\nつづ\nいた。\n{FOUR}", RAIN),
    (
        "学校がっこうへ行いきます。（　）、本ほんを読よみます。\n1 それから 2 例たとえば",
        "学校へ行きます。|本を読みます。|それから 例えば",
    ),
    (
        f"{ASKED}\n　　　　たと\n1 しかし　2 例えば",
        "雨が降った。|試合は続いた。|しかし 例えば",
    ),
    (
        "熱（ねつ）がある。（その結果（けっか）・それでも）、学校（がっこう）へ行（い）く。",
        "熱がある。|学校へ行く。|その結果 それでも",
    ),
    (
        "猫（三匹）を飼っている。（　）、犬（オス）もいる。1 また 2 つまり",
        "猫（三匹）を飼っている。|犬（オス）もいる。|また つまり",
    ),
]
LISTS = [
    f"{ASKED}\n1　だから　　　2　しかし\n3　また　　　　4　それに",
    f"{ASKED}\n1　だから\t3　また\n2　しかし\t4　それに",
    f"{ASKED}\n１だから２しかし３また４それに",
    f"{ASKED}\n1\nだから\n2\nしかし\n3\nまた\n4\nそれに",
    f"{ASKED}\r\n\r\n1) だから\r\n\r\n2) しかし\r\n\r\n3) また\r\n\r\n4) それに\r\n",
    f"{ASKED}\n1. だから、2. しかし、3. また、4. それに",
    f"{ASKED}\n1 だから、　2 しかし、　3 また、　4 それに、",
    f"{ASKED}\n1「だから」 2「しかし」 3「また」 4「それに」",
    f"{ASKED}\n❶だから ❷しかし ❸また ❹それに",
    f"{ASKED}\n㋐だから ㋑しかし ㋒また ㋓それに",
    f"{ASKED}\nｱ だから ｲ しかし ｳ また ｴ それに",
    f"{ASKED}\nイ　だから　ロ　しかし　ハ　また　ニ　それに",
    f"{ASKED}\n一　だから　二　しかし　三　また　四　それに",
    f"{ASKED}\nⅰ だから ⅱ しかし ⅲ また ⅳ それに",
    f"{ASKED}\n［Ａ］だから［Ｂ］しかし［Ｃ］また［Ｄ］それに",
    f"{ASKED}\n□だから　□しかし　□また　□それに",
    f"{ASKED}\n選択肢\nだから\nしかし\nまた\nそれに",
    f"{ASKED}\n・だから\n・しかし\n・また\n・それに",
    f"{ASKED}\nだから　しかし\nまた　それに",
    f"{ASKED}\n〔ア だから　イ しかし　ウ また　エ それに〕",
    f"{ASKED}\n1 だから 2 しかし 3 ま た 4 それ に",
    f"{ASKED}\n{FOUR}\n答え（　　）",
    f"{ASKED}\n{FOUR}\n－ 12 －",
    f"【だから・しかし・また・それに】\n{ASKED}",
    f"語群：だから、しかし、また、それに\n(1) {ASKED}",
    f"┌──────────┐\n│だから　しかし　また　それに│\n└──────────┘\n{ASKED}",
    f"次の□から言葉を選んで、（　）に書きましょう。\nだから　しかし　また　それに\n①　{ASKED}",
    f"ア だから　イ しかし　ウ また　エ それに\n1. {ASKED}",
    "問題7　次の文の（　　）に入れるのに最もよいものを、1・2・3・4から一つえらびな\nさい。\n"
    f"32　{ASKED}\n{FOUR}",
    f"もんだい1　（　　）に　何を　入れますか。\n(1) {ASKED}\n{FOUR}",
    f"{ASKED}\n問　空欄に入る語として最も適当なものを、次の中から選べ。\n{FOUR}",
]
BLANKS = [
    f"雨が降った。　41　、試合は続いた。\n41　{FOUR}",
    f"雨が降った。41、試合は続いた。\n{FOUR}",
    f"雨が降った。 41 試合は続いた。\n41\n{FOUR}",
    f"雨が降った。①、試合は続いた。\n{FOUR}",
    f"雨が降った。　Ａ　、試合は続いた。\n{FOUR}",
    f"雨が降った。――――、試合は続いた。\n{FOUR}",
    f"雨が降った。――――試合は続いた。\n{FOUR}",
    f"雨が降った。……、試合は続いた。\n{FOUR}",
    f"雨が降った。○○○、試合は続いた。\n{FOUR}",
    f"雨が降った。　　　　、試合は続いた。\n{FOUR}",
    f"雨が降った。＿＿(1)＿＿、試合は続いた。\n{FOUR}",
    f"雨が降った。〈　あ　〉、試合は続いた。\n{FOUR}",
    f"雨が降った。（ ？ ）試合は続いた。\n{FOUR}",
    f"山田さん「雨が降った。」\n母「（　　）、試合は続いた。」\n{FOUR}",
    f"男の人：雨が降った。\n女の人：＿＿＿、試合は続いた。\n{FOUR}",
    f"Ａ：雨が降った。　Ｂ：（　）、試合は続いた。\n{FOUR}",
    f"A: 雨が降った。\nB: ……、試合は続いた。\n{FOUR}",
    f"雨が降った。\n……（　　）、試合は続いた。\n{FOUR}",
    f"雨が降った。→（　　）、試合は続いた。\n{FOUR}",
    f"雨が降った。（　　）、試\n合は続いた。\n{FOUR}",
]
OTHERS = [
    (
        "とすると　それにしては　そのくせ\n今日は平日だ。（　）、人が多い。",
        "今日は平日だ。|人が多い。|とすると それにしては そのくせ",
    ),
    (
        "でも　わたしは\nはしります。（　）、つかれます。\n1　でも　2　ですから",
        "でも　わたしははしります。|つかれます。|でも ですから",
    ),
    (f"雨が降った（　　）、試合は続いた\n{FOUR}", RAIN.replace("。", "")),
    (f"雨が降った\n（　　）、試合は続いた\n{FOUR}", RAIN.replace("。", "")),
    ("雨が降った　（　）　試合は続いた。", "雨が降った|試合は続いた。|"),
    (
        "きのうは　あめでした。（　　）、うちに　いました。\n1　でも　2　ですから",
        "きのうは　あめでした。|うちに　いました。|でも ですから",
    ),
    (
        "今日は平日だ。（　）、人が多い。\n1 とすると 2 それにしては 3 そのくせ 4 かといって",
        "今日は平日だ。|人が多い。|とすると それにしては そのくせ かといって",
    ),
    (
        "今日は平日だ。（　）、人が多い。\nとすると　それにしては",
        "今日は平日だ。|人が多い。|とすると それにしては",
    ),
    (
        "今日は平日だ。（a. とすると　b. それにしては）、人が多い。",
        "今日は平日だ。|人が多い。|とすると それにしては",
    ),
    (
        "次の駅で降りてください。（　）、名前を書いてください。\n1 それから 2 しかし",
        "次の駅で降りてください。|名前を書いてください。|それから しかし",
    ),
    (
        "3時に2人で行った。（　）、1人も来なかった。\n1 しかし 2 だから",
        "3時に2人で行った。|1人も来なかった。|しかし だから",
    ),
    ("雨が降っていた（ので・のに）、出かけた。", "雨が降っていた_、出かけた。|ので のに"),
    ("寒い｛が／から｝、窓を閉めた。", "寒い_、窓を閉めた。|が から"),
    ("雨（だから・なのに）、出かけた。", "雨_、出かけた。|だから なのに"),
    (
        "黒（　　）青のペンで書いてください。\n1 または 2 しかし 3 それで",
        "黒_青のペンで書いてください。|または しかし それで",
    ),
    (
        "（　　）、傘を持って行きなさい。\n1 出かければ 2 出かけたら 3 出かけるなら",
        "_、傘を持って行きなさい。|出かければ 出かけたら 出かけるなら",
    ),
    (
        "26　薬を飲んだ＿＿＿、熱が下がらない。\n１　のに　２　ので",
        "薬を飲んだ_、熱が下がらない。|のに ので",
    ),
    ("雨なので、（ア 行きます　イ 行きません）。", "雨なので、_。|行きます 行きません"),
    ("朝は（パン・ごはん）を食べます。", "朝は_を食べます。|パン ごはん"),
]
TWO = "雨が降った。|試合は続いた。|だから しかし", "試合は続いた。|体が冷えた。|それで ところで"
APART = TWO[0], "熱が出た。|休んだ。|それで ところで"
BANK = "だから しかし それで"
PASSAGES = [
    (
        "雨が降った。（ 1 ）、試合は続いた。（ 2 ）、体が冷えた。\n"
        "(1) 1 だから 2 しかし\n(2) 1 それで 2 ところで",
        TWO,
    ),
    (
        "次の文章を読んで、41から42の中に入る最もよいものを選びなさい。\n"
        "雨が降った。 41 、試合は続いた。 42 、体が\n冷えた。\n"
        "41\n1 だから 2 しかし\n42\n1 それで 2 ところで",
        TWO,
    ),
    (
        "雨が降った。［Ａ］、試合は続いた。［Ｂ］体が冷えた。\n"
        "Ｂ　ア それで　イ ところで\nＡ　ア だから　イ しかし",
        TWO,
    ),
    (
        "雨が降った。（ Ａ ）、試合は続いた。（ Ｂ ）、体が冷えた。\n"
        "問1　（ Ｂ ）に入る語を選びなさい。\n①それで ②ところで\n"
        "問2　（ Ａ ）に入る語を選びなさい。\n①だから ②しかし",
        TWO,
    ),
    (
        "雨が降った。（①）、試合は続いた。（②）、体が冷えた。\n"
        "①（だから・しかし）\n②（それで・ところで）",
        TWO,
    ),
    *(
        (f"雨が降った。（ A ）、試合は続いた。（ B ）、体が冷えた。\n{combinations}", TWO)
        for combinations in (
            "ア　A だから　B それで\nイ　A しかし　B ところで",
            "1 だから／それで\n2 しかし／ところで\n3 しかし／それで",
            "① だから ― それで　② しかし ― ところで",
            "1 だから　それで\n2 しかし　ところで",
        )
    ),
    ("雨が降った。（だから・しかし）、試合は続いた。（それで・ところで）、体が冷えた。", TWO),
    (
        f"1　{ASKED}\n1 だから 2 しかし\n2　熱が出た。（　　）、休んだ。\n1 それで 2 ところで",
        APART,
    ),
    (
        f"2. {ASKED}\n1. だから 2. しかし\n3. 熱が出た。（　　）、休んだ。\n1. それで 2. ところで",
        APART,
    ),
    (f"①{ASKED}（だから・しかし）\n②熱が出た。（　）、休んだ。（それで・ところで）", APART),
    (
        f"［だから　しかし　それで］\n1) {ASKED}\n2) 熱が出た。（　　）、休んだ。",
        (f"雨が降った。|試合は続いた。|{BANK}", f"熱が出た。|休んだ。|{BANK}"),
    ),
    (
        f"{ASKED}（　　）、体が冷えた。\nア だから　イ しかし　ウ それで",
        (f"雨が降った。|試合は続いた。|{BANK}", f"試合は続いた。|体が冷えた。|{BANK}"),
    ),
    (
        f"{ASKED}（　　）、体が冷えた。",
        ("雨が降った。|試合は続いた。|", "試合は続いた。|体が冷えた。|"),
    ),
    (
        "熱が出た（ので・のに）、休んだ。（でも・だから）、治らない。",
        ("熱が出た_、休んだ。|ので のに", "熱が出た…、休んだ。|治らない。|でも だから"),
    ),
]


def readings(*boxes):
    return tuple(
        f"{q.first}{'_' if q.is_inside else '|'}{q.second}|{' '.join(q.options)}"
        for q in read_exercise(*boxes)
    )


@pytest.mark.parametrize(
    ("printed", "reading"), [*FURIGANA, *((text, RAIN) for text in LISTS + BLANKS), *OTHERS]
)
def test_a_question_is_read_as_a_teacher_reads_it(printed, reading):
    assert readings(printed) == (reading,)


@pytest.mark.parametrize(("printed", "reading"), PASSAGES)
def test_each_blank_of_a_passage_gets_its_own_options(printed, reading):
    assert readings(printed) == reading


def test_a_blank_keeps_its_printed_label_or_is_numbered():
    labels = [[q.label for q in read_exercise(PASSAGES[n][0])] for n in (1, 2, -1)]
    assert labels == [["41", "42"], ["A", "B"], ["1", "2"]]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("1 だから 2 しかし 4 また", "だから"),
        ("1 だから 2 しかし 3 but 4 また", "but"),
        ("1 だから 2 しかし 3 また 4 それは違います。", "それは違います"),
        ("1 だから 2 しかし\n3 ■■ 4 それに", "それに"),
        ("2 しかし 3 また 4 それに", "しかし"),
        ("1 dakara 2 shikashi", "dakara"),
        ("1 そうですね。\n2 いいえ、違います。", "そうですね"),
        ("★だから ★しかし", "だから"),
        ("だから　so\nしかし　but", "だから"),
        ("・だから (therefore)\n・しかし (but)\n・また (also)", "だから"),
    ],
)
def test_options_that_cannot_be_read_are_named_and_nothing_is_answered(options, named):
    with pytest.raises(TsunagiError, match=f"{named}.*looks like options"):
        read_exercise(f"{ASKED}\n{options}", "", "でも そして")


def test_unread_options_can_be_given_as_candidates():
    [reading] = readings(f"{ASKED}\n★だから ★しかし", "", "だから しかし")
    assert reading == "雨が降った。|試合は続いた。|だから しかし"


def test_lists_that_do_not_match_the_blanks_are_refused():
    with pytest.raises(TsunagiError, match="which of the 2 lists"):
        read_exercise(f"{ASKED}（　）、寒い。（　）、帰った。\n{FOUR}\n1 でも 2 そして")


def test_options_with_no_blank_are_never_passed_over():
    assert readings("雨が降った。", f"試合は続いた。{FOUR}") == (RAIN,)
    with pytest.raises(TsunagiError, match="no blank was found"):
        read_exercise(f"雨が降った。試合は続いた。{FOUR}", "前に打った文だ。")


def test_a_blank_inside_a_sentence_needs_options():
    with pytest.raises(TsunagiError, match="needs options"):
        read_exercise("黒（　）青のペンで書く。")
    assert readings("黒（　）青のペンで書く。", "", "と か") == ("黒_青のペンで書く。|と か",)


@pytest.mark.parametrize(
    "old", ["値段も安いです", "でも そして", "寒い。（　）、帰った。1 でも 2 で"]
)
def test_an_exercises_own_options_win_over_old_text(old):
    assert readings(f"{ASKED}\n{FOUR}", old, "ところが ただし") == (RAIN,)
    assert readings("寒い（が・から）、帰った。", old, "でも") == ("寒い_、帰った。|が から",)


@pytest.mark.parametrize(
    "boxes",
    [
        ["果物（りんご・みかん）を買った。", "おいしかった。"],
        ["そうですね。……、困りました。", "どうしましょう。"],
        ["手順は1 洗う 2 切る", "簡単だ。"],
        ["東京（とうきょうではない）に住む。", "便利だ。"],
        ["雨が降った。試合は続いた。"],
        ["値は3つある。1、2、3だ。"],
    ],
)
def test_ordinary_text_is_no_exercise(boxes):
    assert read_exercise(*boxes) == []


@pytest.mark.parametrize(
    "text",
    [
        "雨が降った（　）、試合は続いた。\n1 〜ので 2 〜のに",
        "雨が降った（　）、試合は続いた。\n【～ので　～のに】",
        "雨が降った（～ので・～のに）、試合は続いた。",
        "雨が降った（ので or のに）、試合は続いた。",
    ],
)
def test_links_are_read_as_grammar_books_print_them(text):
    [question] = read_exercise(text)
    assert (question.first, question.options) == ("雨が降った", ("ので", "のに"))


def test_a_range_in_brackets_is_no_list_of_options():
    assert not read_exercise("店は毎日（朝〜夜）開いている。", "客は少ない。")
