"""On the real base models, which are downloaded once."""

import pytest

from connective import Predictor
from connective.evaluation import evaluate
from connective.inference.probes import probe_pairs
from connective.inference.versions.registry import SHIPPED
from connective.inference.versions.version import Version
from connective.inventories.asking import Asking
from connective.inventories.inventory import shipped_inventory
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings
from db.labels.label import Label
from pretrain.retrain.learning import retrain


@pytest.fixture(scope="module", params=["default", "untuned"])
def real(request, tmp_path_factory):
    return Predictor.load(request.param, settings=Settings(home=tmp_path_factory.mktemp("home")))


@pytest.mark.large_model
def test_the_papers_example_gets_an_adversative(real):
    prediction = real.predict("私は犬が好き", "猫は嫌い", "paper", "natural")
    assert prediction.inventory.group_of(prediction.top) == next(iter(prediction.groups)) == "逆接"


@pytest.mark.large_model
def test_a_typed_mask_is_plain_text(real):
    assert real.encoder.layout.lay_out("犬は<mask>だ", "<mask>は猫だ</s>").ids.count(250_001) == 1


@pytest.mark.large_model
def test_it_knows_the_groups_of_the_probe_pairs(real):
    assert (
        evaluate(real, probe_pairs(), Asking("paper", "balanced")).figures()["group_accuracy"] > 0.7
    )


@pytest.mark.large_model
def test_the_quick_encoder_stays_close_to_fp32():
    quick, exact = Predictor.load("fast"), Predictor.load("fast", precision="fp32")
    assert (quick.encoder.arithmetic, exact.encoder.arithmetic) == ("int8 on cpu", "fp32 on cpu")
    pairs = probe_pairs()[1::3]  # none that it was smoothed on
    for ours, theirs in zip(quick.predict_many(pairs), exact.predict_many(pairs), strict=True):
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=0.1)
    for text in "ＡＢＣ　ﾃｽﾄ  a b\n𠮷野家①", "<mask> </s>😀", " 先頭の空白。":
        assert quick.encoder.layout.lay_out(text, text) == exact.encoder.layout.lay_out(text, text)


@pytest.mark.large_model
def test_with_no_option_the_readmes_pairs_get_the_right_relation():
    predictor = Predictor.load()
    assert set(predictor.version.inventory.words) == set(shipped_inventory().words)
    for text, relation in [
        (("雨が降った", "試合は中止になった"), "順接"),
        (("雨が降った。（　　）、試合は続いた。",), "逆接"),
    ]:
        prediction = predictor.predict(*text)
        assert prediction.inventory.group_of(prediction.top) == relation
        assert 0 < prediction.no_connective < 1


@pytest.mark.parametrize("folder", SHIPPED.values(), ids=SHIPPED)
def test_a_shipped_model_is_small_and_pinned_and_has_a_card(folder):
    version = Version.load(folder)
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert "tsunagi build" in card
    assert version.spec.bundled or version.spec.revision in card
    assert sum(file.stat().st_size for file in folder.rglob("*")) < 25e6
    assert set(version.inventory.words) < set(version.head.words)


@pytest.mark.parametrize("real", ["default"], indirect=True)
@pytest.mark.large_model
def test_a_correction_reaches_light_edits_and_not_their_opposites(real, store):
    cases = {
        ("入場は無料です", "特別展は有料です"): [
            ("入場は無料です", "特別展も無料です"),
            ("見学は無料です", "特別展は有料です"),
        ],
        ("明日は雨です", "試合は中止です"): [
            ("明日は雨です", "試合は予定どおりです"),
            ("明日は雪です", "試合は中止です"),
        ],
        ("一生懸命勉強した", "結果は不合格だった"): [
            ("一生懸命勉強した", "結果は合格だった"),
            ("一生懸命勉強した", "判定は不合格だった"),
        ],
        ("売上は増えた", "利益は減った"): [
            ("売上は増えた", "赤字は減った"),
            ("売上は増えた", "収益は減った"),
        ],
        ("雨が降った", "試合は中止になった"): [
            ("雨が降った", "試合は続行になった"),
            ("雨が降った", "遠足は中止になった"),
        ],
        ("予算を増やした", "品質が下がった"): [
            ("予算を増やした", "故障率が下がった"),
            ("予算を増やした", "品質は下がった"),  # the model wavers, and the sense is the same
        ],
    }
    for trained_on, edits in cases.items():
        event = store.save(Label(Pair(*trained_on), "ちなみに"))
        retrained = real.with_version("v1", retrain(real, [event])[0])
        assert [retrained.predict(*edit).recalled for edit in edits] == [False, True]


@pytest.mark.large_model
def test_one_word_on_every_kind_of_pair_changes_nothing_general(real, store):
    for pair in probe_pairs()[::2]:
        store.save(Label(pair, "ただし"))
    _, verdict, _ = retrain(real, list(store.current()))
    assert not verdict.passed
    # The tuned model's groups hold against it, so only the untuned one shows the intrusion.
    assert real.name == "default" or any("would put ただし" in o.en for o in verdict.objections)
