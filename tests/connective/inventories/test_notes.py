import re
from itertools import combinations

import pytest

from connective.data import read_data
from connective.inventories.inventory import GROUPS_IN_ENGLISH, shipped_inventory
from connective.inventories.notes import LEVELS, confused_with, contrast_of, note_on
from connective.inventories.usage import breach_of
from connective.japanese.links import links, refused_modality
from connective.japanese.register import registers_against


def every_note():
    yield from (note_on(word) for word in shipped_inventory().words)
    yield from (note_on(word, is_link=True) for word in links())


def test_every_word_has_a_level_and_a_note_in_each_language():
    for note in every_note():
        assert note.level in LEVELS
        for sense in note.senses:
            en, ja = note.meaning(sense)
            assert not any(name in en for name in GROUPS_IN_ENGLISH), en
            assert not re.search("[a-z]", ja), ja
            assert note.example(sense).endswith(("。", "？")), note.word


def test_an_example_keeps_to_its_own_sense_grammar_and_register():
    for note in every_note():
        for sense in note.senses:
            pair = sense.first, sense.second
            assert sense in note.senses_in(*pair), note.word
            if note.is_link:
                assert not refused_modality(note.word, sense.second), note.word
            else:
                assert not breach_of(note.word, sense.second), note.word
                assert shipped_inventory()[note.word].register not in registers_against(*pair)


@pytest.mark.parametrize(
    ("word", "first", "second", "said"),
    [
        ("では", "コーヒーは売り切れですか。", "紅茶をお願いします。", ["in that case"]),
        ("では", "時間になりました。", "始めます。", ["in that case", "marks a break"]),
        ("結局", "一時間待った。", "バスは来なかった。", ["in the end"]),
        ("すると", "箱を開けた。", "煙が出てきた。", ["right after"]),
        ("すると", "鍵は中にあった。", "犯人は窓から逃げたのですか。", ["inference"]),
        ("でないと", "急ごう。", "間に合わない。", ["is not done"]),
    ],
)
def test_a_pair_leaves_only_the_senses_that_it_can_have(word, first, second, said):
    senses = note_on(word).senses_in(first, second)
    assert all(part in sense.says.en for part, sense in zip(said, senses, strict=True))


def test_a_link_and_a_connective_that_are_spelt_alike_have_their_own_notes():
    assert note_on("が").level != note_on("が", is_link=True).level
    assert note_on("とすると") is None


@pytest.mark.parametrize(
    ("words", "is_link"),
    [
        ("そして それから それで そこで", False),
        ("でも しかし ところが", False),
        ("ただ 但し", False),
        ("から ので", True),
        ("のに ても", True),
        ("と ば たら なら", True),
    ],
)
def test_words_that_learners_confuse_have_a_contrast(words, is_link):
    for one, other in combinations(words.split(), 2):
        assert contrast_of(one, other, is_link=is_link)
        assert one in confused_with(other, is_link=is_link)


def test_a_contrast_names_two_known_words_in_each_language():
    for row in read_data("contrasts.csv"):
        assert row["both_fit"] in ("often", "seldom")
        for key in row["words"].split():
            assert note_on(key.lstrip("〜"), is_link=key.startswith("〜")), key
        words = row["words"].replace("〜", "").split()
        assert all(any(w in row[name] for w in words) for name in ("contrast_en", "contrast_ja"))
