"""What a user stored with a release must open whole. Each archive has its own README."""

import json
import shutil
import tarfile
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import pytest

from connective import Predictor
from connective.inference.versions.registry import Registry
from connective.inventories.inventory_file import InventoryFile
from connective.pairs.pair import read_pairs
from db.accounts import Accounts
from db.annotation.queue import Queue
from db.database import Database
from db.projects import members_of
from db.tokens import Tokens
from pretrain.electra.record import Record
from pretrain.training.stages import Stage

RELEASES = ["37b0562", "bda097c"]


def stored_with(*commits):
    return pytest.mark.parametrize("release", commits, indirect=True)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    @cache
    def unpack(commit):
        folder = tmp_path_factory.mktemp("release")
        with tarfile.open(Path(__file__).parent / f"fixtures/release-{commit}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        return folder / f"release-{commit}"

    return unpack


@pytest.fixture
def release(request, unpacked):
    return unpacked(request.param)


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


@pytest.fixture(params=["home", "backup.db"])
def home_or_backup(release, request, tsunagi):
    if request.param == "home":
        request.getfixturevalue("home")
    else:
        assert tsunagi("restore", release / request.param).returncode == 0


def assert_answers(predictor, file, prior):
    pairs = list(read_pairs(file))
    assert predictor.name == "v1"
    for pair, now in zip(pairs, predictor.predict_many(pairs, "extended", prior), strict=True):
        assert now.probabilities == pytest.approx(pair.extra["probabilities"], abs=1e-4)


@stored_with("37b0562")
@pytest.mark.usefixtures("home_or_backup")
def test_its_database_and_backup_open_whole(settings, assert_exports):
    assert_exports("labels.jsonl")
    assert_exports("votes.jsonl", "--votes")
    database = Database(settings)
    assert Accounts(database).verify("admin1", "fixture-password")
    assert Queue(database).progress("admin1")["waiting"] == 1
    assert InventoryFile(settings).current()["ていうか"].gloss_ja == "くだけた言い直し"


@stored_with("bda097c")
@pytest.mark.usefixtures("home_or_backup")
def test_its_projects_open_whole_with_their_members_and_versions(release, settings, assert_exports):
    assert_exports("labels.jsonl")
    assert_exports("votes.jsonl", "--votes")
    assert_exports("votes-senses.jsonl", "--votes", "--project", "senses")
    accounts, senses = Accounts(Database(settings)), settings.of_project("senses")
    assert all(accounts.verify(name, "fixture-password") for name in ("admin1", "ken"))
    assert members_of(Database(senses)) == {"ken": "lead"}
    assert_answers(Predictor.load(precision="fp32"), release / "answers.jsonl", "balanced")
    predictor = Predictor.load(precision="fp32", settings=senses)
    assert_answers(predictor, release / "answers-senses.jsonl", "tempered")


@stored_with("bda097c")
@pytest.mark.usefixtures("home")
def test_its_token_still_acts_as_its_account(release, settings):
    token = (release / "token.txt").read_text().strip()
    assert Tokens(Database(settings)).account_of(token) == "ken"


@stored_with("bda097c")
def test_its_shared_version_imports_and_answers_as_before(release, tsunagi):
    assert tsunagi("versions", "import", release / "v1.zip").returncode == 0
    assert_answers(Predictor.load("v1", precision="fp32"), release / "answers.jsonl", "balanced")


@stored_with("bda097c")
@pytest.mark.usefixtures("home")
@pytest.mark.parametrize("project", ["default", "senses"])
def test_its_projects_retrain(tsunagi, settings, project):
    assert tsunagi("retrain", "--project", project).returncode == 0
    assert Predictor.load(settings=settings.of_project(project)).name in ("v1", "v2")


@stored_with("bda097c")
def test_its_baseline_still_hides_its_finding(release, tsunagi, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(release / "docs", tmp_path / "docs"))

    def kinds():
        found = tsunagi("check", "old.md", "--json", "--model", "compact").stdout
        return [finding["kind"] for finding in json.loads(found)]

    assert kinds() == []
    Path("tsunagi-baseline.json").unlink()
    assert kinds() == ["house-style"]


@pytest.mark.parametrize(
    ("release", "name"),
    [*product(RELEASES, ["labels.jsonl", "labels.csv", "votes.jsonl"]), ("37b0562", "labels.xlsx")],
    indirect=["release"],
)
def test_its_exports_import_whole(release, name, tsunagi, assert_exports):
    assert tsunagi("import", release / name).returncode == 0
    assert_exports(*(["votes.jsonl", "--votes"] if name == "votes.jsonl" else ["labels.jsonl"]))


@stored_with("bda097c")
def test_the_votes_of_its_label_set_import_whole(release, tsunagi, assert_exports):
    tsunagi("project", "add", "senses", "--labels", release / "home/projects/senses/labels.csv")
    assert tsunagi("import", release / "votes-senses.jsonl", "--project", "senses").returncode == 0
    assert_exports("votes-senses.jsonl", "--votes", "--project", "senses")


@stored_with("37b0562")
@pytest.mark.usefixtures("home")
@pytest.mark.large_model
def test_its_version_is_not_measured_on_what_it_was_trained_on(release, tsunagi):
    report = json.loads(tsunagi("evaluate", release / "labels.jsonl", "--json").stdout)
    assert (report["model"], report["trained_on"], report["pairs"]) == ("v1", 51, 10)
    assert "From fast" in tsunagi("versions").stdout


@stored_with("37b0562")
@pytest.mark.usefixtures("home")
@pytest.mark.large_model
def test_its_version_stays_live_and_answers_as_before(release):
    assert_answers(Predictor.load(precision="fp32"), release / "answers.jsonl", "balanced")


@stored_with("37b0562")
@pytest.mark.usefixtures("home")
@pytest.mark.large_model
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


@stored_with(*RELEASES)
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
