"""What a user stored with a release must open whole. The archive has its own README."""

import json
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from connective import Predictor
from connective.inference.versions.registry import Registry
from connective.inventory_file import InventoryFile
from connective.pairs import read_pairs
from db.accounts import Accounts
from db.annotation.queue import Queue
from db.database import Database
from pretrain.electra.record import Record
from pretrain.training.stages import Stage


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(Path(__file__).parent / "fixtures/release-37b0562.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "release-37b0562"


@pytest.fixture
def home(release, settings):
    shutil.copytree(release / "home", settings.home)


@pytest.fixture
def assert_exports(release, tsunagi, tmp_path):
    def check(name, *options):
        assert tsunagi("export", tmp_path / name, *options).returncode == 0
        then, now = (
            map(json.loads, (f / name).read_text("utf-8").splitlines()) for f in (release, tmp_path)
        )
        for old, new in zip(then, now, strict=True):
            assert {key: new[key] for key in old} == old

    return check


@pytest.mark.parametrize("source", ["home", "backup.db"])
def test_its_database_and_backup_open_whole(
    release, source, request, tsunagi, settings, assert_exports
):
    if source == "home":
        request.getfixturevalue("home")
    else:
        assert tsunagi("restore", release / source).returncode == 0
    assert_exports("labels.jsonl")
    assert_exports("votes.jsonl", "--votes")
    database = Database(settings)
    assert Accounts(database).verify("admin1", "fixture-password")
    assert Queue(database).progress("admin1")["waiting"] == 1
    assert InventoryFile(settings).current()["ていうか"].gloss_ja == "くだけた言い直し"


@pytest.mark.parametrize("name", ["labels.jsonl", "labels.csv", "labels.xlsx", "votes.jsonl"])
def test_its_exports_import_whole(release, name, tsunagi, assert_exports):
    assert tsunagi("import", release / name).returncode == 0
    assert_exports(*(["votes.jsonl", "--votes"] if name == "votes.jsonl" else ["labels.jsonl"]))


@pytest.mark.usefixtures("home")
def test_its_version_is_not_measured_on_what_it_was_trained_on(release, tsunagi):
    report = json.loads(tsunagi("evaluate", release / "labels.jsonl", "--json").stdout)
    assert (report["model"], report["trained_on"], report["pairs"]) == ("v1", 51, 10)
    assert "From fast" in tsunagi("versions").stdout


@pytest.mark.usefixtures("home")
def test_its_version_stays_live_and_answers_as_before(release):
    predictor, pairs = Predictor.load(precision="fp32"), list(read_pairs(release / "answers.jsonl"))
    assert predictor.name == "v1"
    for pair, now in zip(pairs, predictor.predict_many(pairs, "extended", "balanced"), strict=True):
        assert now.probabilities == pytest.approx(pair.extra["probabilities"], abs=1e-4)


@pytest.mark.usefixtures("home")
def test_its_labels_retrain_where_they_are_and_can_move_to_the_default(tsunagi, settings):
    assert "tsunagi retrain --model default" in tsunagi("retrain").stdout
    assert tsunagi("retrain", "--model", "default").stdout.startswith("v3 is live")
    registry = Registry(settings)
    assert registry.base_of("v2") == registry.base_of("v1") != registry.base_of("v3")
    assert "--model default" not in tsunagi("retrain").stdout


def test_a_version_made_from_compact_outlives_a_new_compact(predictor, settings, tmp_path):
    """The tiny model stands for the release's compact: its tokenizer has no bytes either."""
    spec = replace(predictor.version.spec, bundled=True)
    replace(predictor.version, spec=spec, head=predictor.scorer().head).save(tmp_path / "then")
    Predictor.load(tmp_path / "then").version.save(Registry(settings).next_folder())
    before = Predictor.load(tmp_path / "then").predict("鰻は高い", "畢竟、傘は安い").probabilities
    shutil.rmtree(tmp_path / "then")
    after = Predictor.load("v1", reuse=Predictor.load("compact"))
    assert after.predict("鰻は高い", "畢竟、傘は安い").probabilities == pytest.approx(before)


def test_its_pretraining_run_goes_on_from_its_checkpoint(release, tmp_path):
    from pretrain.electra.run import pretrain

    record, steps = Record(Path(shutil.copytree(release / "run", tmp_path / "run"))), []

    def stop_at_the_first_step(stage, done, _total):
        if stage == Stage.PRETRAINING:
            steps.append(done)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pretrain([release / "text.txt"], record.recipe, record.folder, stop_at_the_first_step)
    assert steps[0] > 1
