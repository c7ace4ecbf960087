import pytest

from connective.inventories.inventory import shipped_inventory
from connective.japanese.opening import find_opening


@pytest.mark.parametrize(
    ("sentence", "connective", "rest"),
    [
        ("しかし、猫は嫌い", "しかし", "猫は嫌い"),
        ("しかし猫は嫌い", "しかし", "猫は嫌い"),
        ("　しかし， ﾈｺは嫌い．", "しかし", "ﾈｺは嫌い．"),
        ("しかしながら、猫は嫌い", "しかしながら", "猫は嫌い"),
        ("また、会いましょう", "また", "会いましょう"),
        ("また彼は絵も描いた", "また", "彼は絵も描いた"),
        ("一方弟は家に残った", "一方", "弟は家に残った"),
        ("その結果として、値が上がった", "その結果として", "値が上がった"),
    ],
)
def test_a_connective_comes_off_and_the_rest_keeps_its_characters(sentence, connective, rest):
    assert find_opening(sentence, shipped_inventory())[:2] == (connective, rest)


@pytest.mark.parametrize(
    "sentence",
    [
        "また会いましょう",
        "ただ一人残った",
        "一方の手を挙げた",
        "そこでは雪が降る",
        "がっかりした",
        "なおすのは難しい",
        "一方通行の道が多い",
        "それでいいと思う",
        "もっとも高い山は富士だ",
        "もっとも重要な点は安全だ",
        "なお一層の努力が必要だ",
        "また来週も来ます",
        "それに名前を書く",
        "それでは困る",
        "ただ酒を飲んだ",
    ],
)
def test_look_alikes_stay(sentence):
    assert find_opening(sentence, shipped_inventory()) is None


def test_every_connective_is_found_before_a_comma():
    for word in shipped_inventory().words:
        assert find_opening(f"{word}、雨だ。", shipped_inventory())[:2] == (word, "雨だ。")
