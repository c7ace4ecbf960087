"""A version leaves as one file, answers the same elsewhere, and brings nothing that could harm."""

import json
import shutil
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from connective import Predictor
from connective.checker.fit.thresholds import thresholds_of
from connective.errors import TsunagiError
from connective.inference.versions.registry import Registry
from connective.inventories.inventory import Connective
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings
from db.labels.label import Label
from pretrain.retrain.learning import retrain
from pretrain.retrain.training_labels import training_events
from tests.toys import toy_pairs
from workbench.bench import Workbench
from workbench.models.sharing import export_version, import_version

UNSEEN = [Pair("雨が降った。", "傘は差さない。"), Pair("鍵を拾った。", "交番に届けた。")]


def trained(settings, base, pairs):
    """As the job stores it."""
    bench = Workbench.for_operator(settings)
    for pair in pairs:
        bench.project.store.save(Label(pair, pair.connective, note="秘密", annotator="hanako"))
    live = Predictor.load(base, settings=settings)
    version, *_ = retrain(live, training_events(bench.project.store))
    version.save(bench.project.registry.next_folder())
    bench.project.database.close()
    return bench


def answers(name, settings, pairs):
    predictor = Predictor.load(name, settings=settings, precision="fp32")
    return [answer.probabilities for answer in predictor.predict_many(pairs)]


def parts_of(file):
    with ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def elsewhere(tmp_path):
    return Workbench.for_operator(Settings(home=tmp_path / "elsewhere"))


def test_it_answers_the_same_without_its_base_its_labels_or_a_name(
    settings, tiny, tmp_path, elsewhere
):
    base, pairs = shutil.copytree(tiny, tmp_path / "hanako-base"), toy_pairs(100, しかし="だが")
    (base / "corpus.txt").write_text("秘密", encoding="utf-8")
    bench = trained(settings, base, pairs)
    bench.project.inventory_file.add([Connective("てか", "転換")])  # after the training
    expected = answers("v1", settings, [*UNSEEN, *pairs])
    plain = tmp_path / "plain.zip"
    assert export_version(bench, "v1", plain) > 20
    export_version(bench, "v1", whole := tmp_path / "whole.zip", with_memory=True)
    thresholds = thresholds_of(Predictor.load("v1", settings=settings))
    shutil.rmtree(base)

    content = b"".join((parts := parts_of(plain)).values())
    for private in "hanako", "秘密", str(tmp_path), pairs[0].first:
        assert private.encode() not in content
    assert not any(bytes.fromhex(pair.key) in content for pair in pairs)
    assert "100 labels" in parts["README.md"].decode()

    assert import_version(elsewhere, plain) == ("v1", ["てか"])
    assert import_version(elsewhere, whole) == ("v2", [])
    there = elsewhere.project.settings
    assert "てか" in expected[0] and Registry(there).live() == "default"
    assert answers("v1", there, [*UNSEEN, *pairs])[:2] == expected[:2]
    assert answers("v2", there, [*UNSEEN, *pairs]) == expected
    assert thresholds_of(Predictor.load("v1", settings=there)) == pytest.approx(thresholds)

    # Retrain starts from what it learned, though those labels aren't here.
    for pair in UNSEEN:
        elsewhere.project.store.save(Label(pair, "また"))
    arrived = Predictor.load("v1", settings=there)
    again, *_ = retrain(arrived, training_events(elsewhere.project.store))
    assert again.head.weight.any() and again.head.weight.equal(arrived.scorer().head.weight)


def test_a_label_sets_model_needs_a_project_with_its_labels(tsunagi, settings, tiny, tmp_path):
    (labels := tmp_path / "l.csv").write_text("label\nA b\n<c>", encoding="utf-8")
    tsunagi("project", "add", "p", "--labels", labels)
    pairs = toy_pairs(40, しかし="A b", だから="A b", また="<c>", 例えば="<c>")
    trained(settings.of_project("p"), tiny, pairs)
    exported = tsunagi("versions", "export", "v1", file := tmp_path / "m.zip", "--project", "p")
    assert "--with-memory" in exported.stdout
    assert (
        "wasn't trained" in tsunagi("versions", "export", "compact", file, "--project", "p").stderr
    )
    assert "this project has connectives" in tsunagi("versions", "import", file).stderr
    assert "v1 --project q" in tsunagi("versions", "import", file, "--new-project", "q").stdout
    assert "v1" not in tsunagi("versions").stdout
    assert "Imported" in tsunagi("versions", "--project", "q").stdout
    here, there = (answers("v1", settings.of_project(name), UNSEEN) for name in "pq")
    assert here == there and set(here[0]) == {"A b", "<c>"}
    assert "Deleted" in tsunagi("versions", "--delete", "v1", "--project", "q").stdout


@pytest.fixture(scope="module")
def compact_file(tmp_path_factory):
    bench = Workbench.for_operator(Settings(home=(folder := tmp_path_factory.mktemp("shared"))))
    export_version(bench, "compact", folder / "compact.zip")
    return folder / "compact.zip"


def test_a_bundled_encoder_travels_whole(compact_file, settings, elsewhere):
    import_version(elsewhere, compact_file)
    assert answers("v1", elsewhere.project.settings, UNSEEN) == answers("compact", settings, UNSEEN)


def changed(part, **values):
    return lambda parts: {part: json.dumps(json.loads(parts[part]) | values)}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda _: {"../outside.txt": ""}, "no part of one"),
        (lambda _: {"encoder/pytorch_model.bin": ""}, "no part of one"),
        (lambda _: {"encoder/modeling.py": ""}, "no part of one"),
        (lambda _: {"weights.safetensors": "cut"}, "damaged"),
        (
            lambda _: {"weights.safetensors": bytes(80 << 20), "encoder/model.safetensors": ""},
            "20 times",
        ),
        (changed("encoder/config.json", auto_map={"AutoConfig": "a.B"}), "asks for code"),
        (changed("encoder/config.json", _attn_implementation="a/b"), "asks for code"),
        (changed("encoder/tokenizer_config.json", vocab_file="/a"), "another file"),
        (changed("encoder/config.json", vocab_size=10**9), "don't fit its weights"),
        (changed("encoder/config.json", num_hidden_layers=10**9), "128 layers"),
        (changed("tsunagi.json", encoder={"base": "someone/else"}), "isn't in the file"),
        (changed("tsunagi.json", words=["また"]), "head's trust"),
        (changed("tsunagi.json", notes={"thresholds": "a"}), "thresholds"),
        (changed("tsunagi.json", format=99), "newer Tsunagi"),
    ],
)
def test_a_bad_file_is_refused_and_leaves_nothing(compact_file, elsewhere, tmp_path, change, cause):
    parts = parts_of(compact_file)
    with ZipFile(bad := tmp_path / "bad.zip", "w") as archive:
        for name, content in (parts | change(parts)).items():
            archive.writestr(name, content, ZIP_DEFLATED if len(content) > 50 << 20 else None)
    with pytest.raises(TsunagiError, match=cause):
        import_version(elsewhere, bad)
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [bad]


def test_a_file_of_another_kind_is_named(tsunagi, tmp_path):
    (tmp_path / "a.zip").write_text("text")
    with ZipFile(tmp_path / "b.zip", "w", ZIP_BZIP2) as archive:
        archive.writestr("tsunagi.json", "{}")
    for name, cause in ("a.zip", "not a zip"), ("b.zip", "compression"), ("c.zip", "c.zip"):
        assert cause in tsunagi("versions", "import", tmp_path / name).stderr
    assert "no model version v9" in tsunagi("versions", "export", "v9", tmp_path / "d").stderr
