"""One damaged file stops only what needs it, and a backup or a purge reaches the models too."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from connective import Predictor
from connective.inference.versions.notes import Retrained
from connective.inference.versions.registry import Registry
from connective.inventories.inventory import Connective
from connective.inventories.inventory_file import InventoryFile
from connective.pairs.pair import Pair
from db.labels.label import Label
from pretrain.electra.recipe import Recipe
from pretrain.jobs.runs import Runs
from pretrain.retrain.learning import retrain
from pretrain.retrain.training_labels import training_events
from tests.toys import toy_pairs

PAIR = Pair("この店の机は安い。", "あの店の本は高い。")


@pytest.fixture
def registry(predictor, settings):
    """With v1, v2 and v3, each live in turn."""
    registry = Registry(settings)
    for _ in range(3):
        replace(predictor.version, head=predictor.scorer().head).save(
            folder := registry.next_folder()
        )
        registry.activate(folder.name)
    return registry


@pytest.mark.parametrize("content", [b"", b"\xff{", b"[]", b'{"history": []}', b'{"history": [3]}'])
def test_a_damaged_pointer_blocks_nothing(registry, settings, tsunagi, content, caplog):
    (settings.models / "live.json").write_bytes(content)
    assert "*  default" in tsunagi("versions").stdout
    assert "live.json is damaged" in caplog.text
    assert tsunagi("activate", "v2").returncode == 0
    assert Predictor.load().name == "v2"
    assert tsunagi("rollback").stdout == "default is live.\n"


def test_a_damaged_version_hides_no_other_and_never_goes_live(registry, settings, tsunagi):
    (settings.models / "v2/tsunagi.json").write_text("{")
    listed = " ".join(tsunagi("versions").stdout.split())
    assert "v1 v2 Damaged." in listed and listed.endswith("* v3")
    assert "v2" in tsunagi("rollback").stderr
    assert registry.live() == "v3"
    assert tsunagi("versions", "--delete", "v2").returncode == 0


def test_rollback_passes_over_a_version_that_is_gone(registry, settings, tsunagi):
    shutil.rmtree(settings.models / "v2")
    assert tsunagi("rollback").stdout == "v1 is live.\n"


def test_a_server_goes_on_answering_when_the_live_version_is_damaged(
    live, tiny, registry, settings
):
    (settings.models / "v3/weights.safetensors").write_bytes(b"")
    assert live.predictor().name == tiny
    live.roll_back("v2")
    assert live.predictor().name == "v2"


def test_a_backup_brings_back_the_versions_and_the_live_one(registry, settings, tsunagi, tmp_path):
    registry.roll_back("v2")
    before = {file: file.read_bytes() for file in registry.files()}
    assert tsunagi("backup", tmp_path / "a.db").returncode == 0
    shutil.copytree(settings.models / "v1", settings.models / "v4")
    registry.activate("v4")
    shutil.rmtree(settings.models / "v2")
    assert tsunagi("restore", tmp_path / "a.db").returncode == 0
    assert {file: file.read_bytes() for file in registry.files()} == before
    assert (Predictor.load().name, registry.next_folder().name) == ("v2", "v5")
    assert tsunagi("restore", next(settings.backups.glob("*before-restore.db"))).returncode == 0
    assert (registry.stored(), registry.live()) == (["v1", "v3", "v4"], "v4")


def test_a_backup_cannot_write_outside_the_models(registry, tsunagi, tmp_path):
    tsunagi("backup", tmp_path / "a.db")
    with closing(sqlite3.connect(tmp_path / "a.db")) as backup, backup:
        backup.execute("DROP TABLE checksum")
        backup.execute("INSERT INTO files VALUES ('models/v1/../../../../escaped', x'00')")
    assert "isn't Tsunagi's" in tsunagi("restore", tmp_path / "a.db").stderr
    assert (list(tmp_path.rglob("escaped")), registry.live()) == ([], "v3")


def test_damaged_connectives_block_no_backup_and_a_restore_mends_them(settings, tsunagi, tmp_path):
    InventoryFile(settings).add([Connective("てか", "雑談")])
    tsunagi("backup", tmp_path / "good.db")
    settings.own_connectives.write_text('word,relation\n"てか', encoding="utf-8")
    for command in ("backup", "bad.db"), ("restore", "good.db"), ("restore", "bad.db"):
        assert tsunagi(command[0], tmp_path / command[1]).returncode == 0
    assert "てか" in InventoryFile(settings).current()
    kept = [file.read_text("utf-8") for file in settings.backups.glob("*connectives.csv")]
    assert kept == ['word,relation\n"てか'] * 2


def test_a_purge_reaches_the_vectors_and_the_versions(live, store, settings, tsunagi):
    def retrained():
        version, _, _ = retrain(live.predictor(), training_events(store))
        version = version.noting(root="tiny")
        version.save(folder := Registry(settings).next_folder())
        Registry(settings).activate(folder.name)

    assert PAIR.split == "train"
    store.save(Label(PAIR, "実は"))
    retrained()  # v1 only recalls it
    for pair in toy_pairs(80, しかし="だが"):
        store.save(Label(pair, pair.connective))
    retrained()  # v2's head is trained on it
    Runs(settings).from_store(store, Recipe())
    assert list(settings.vectors.rglob(PAIR.key))
    assert live.predictor().predict(PAIR.first, PAIR.second).top == "実は"

    told = tsunagi("purge", PAIR.first, PAIR.second).stdout
    assert "--model default`: v2." in told and "deleted: p1." in told
    files = [file for file in settings.home.rglob("*") if file.is_file()]
    assert [
        f for f in files if PAIR.key in f.name or bytes.fromhex(PAIR.key) in f.read_bytes()
    ] == []
    for model in live.predictor(), Predictor.load("v1"):
        assert model.predict(PAIR.first, PAIR.second).top != "実は"
    retrained()
    assert not Registry(settings).notes("v3").holds_purged


def test_a_head_with_no_record_of_its_pairs_is_not_carried_past_a_purge(predictor, store):
    """As a version of format 1 is, once a purge has named it."""
    root = predictor.scorer().head
    trained = replace(root, bias=root.bias + 1)
    old = replace(predictor.version, head=trained, root=root, notes=Retrained(holds_purged=True))
    store.save(Label(PAIR, "実は"))
    version, _, _ = retrain(predictor.with_version("old", old), training_events(store))
    assert version.head.bias.equal(root.bias)
