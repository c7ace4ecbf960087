import pytest

from connective.inference.alternatives import standing_of
from connective.inference.explanation import explain
from connective.inference.predictor import Predictor
from connective.inference.result import Prediction
from connective.inventories.asking import USUAL
from connective.inventories.candidates import inventory_of
from connective.inventories.inventory import shipped_inventory
from connective.inventories.objections import grammar_against
from connective.pairs.pair import Pair
from ui.page import phrases, reasons

MORNING = Pair("朝ご飯を食べました。", "歯を磨きました。")


def answer(pair, **bars):
    return Prediction(pair, bars, inventory_of(list(bars), shipped_inventory()), "test")


@pytest.mark.parametrize(
    ("word", "verdict"),
    [
        ("そして", "fits"),
        ("それで", "possible"),
        ("その後", "rarer"),
        ("しかし", "unlikely"),
        ("だが", "jars"),
        ("なぜなら", "ungrammatical"),
        ("さて", "unscored"),
    ],
)
def test_any_word_gets_a_verdict_beside_the_models(word, verdict):
    shown = answer(MORNING, それから=0.55, そして=0.25, それで=0.15, その後=0.03, しかし=0.02)
    assert standing_of(word, shown, shown.bars).verdict == verdict


def test_a_word_is_not_said_to_fit_for_being_like_a_guess():
    shown = answer(MORNING, それから=0.3, そして=0.25, それで=0.25, しかし=0.2)
    assert standing_of("そして", shown, shown.bars).verdict == "possible"
    assert "unsure" in reasons.doubt(shown).en


def test_a_rare_word_fits_if_only_its_rarity_holds_it_back():
    shown = answer(MORNING, それから=0.98, その後=0.02)
    assert standing_of("その後", shown, {"それから": 0.6, "その後": 0.4}).verdict == "fits"


def test_the_headline_names_no_relation_but_that_of_the_joined_word():
    shown = answer(MORNING, そして=0.36, しかし=0.33, でも=0.31)
    assert "そして" in shown.joined
    assert phrases.headline(shown).en == "The model is unsure. そして leads, with 36%."


@pytest.mark.parametrize(
    ("link", "first", "second", "said"),
    [
        ("と", "駅に着く。", "電話してください。", "request"),
        ("ながら", "部屋は静かだ。", "よく眠れる。", "can't be attached"),
        ("たら", "駅に着く。", "電話してください。", None),
        ("ため", "工事中だ。", "迂回してください。", None),
    ],
)
def test_grammar_speaks_against_a_link_only_where_check_would(link, first, second, said):
    why = grammar_against(link, first, second, is_link=True)
    assert said in why.en if said else why is None


def test_cues_are_phrases_that_can_show_a_relation():
    predictor = Predictor.load("compact")
    shown = predictor.predict(
        "彼はこの店によく来る。", "この店は安いからだ。", candidates="なぜなら また しかし"
    )
    found = explain(predictor, shown, USUAL)
    assert "安いからだ" in found.cues
    assert set(found.cues) <= {"来る", "安いからだ"}
    assert found.balanced == pytest.approx(shown.bars, abs=1e-3)
