from contextlib import closing

import pytest

from connective.pairs.pair import Pair
from db.accounts import Accounts
from db.database import Database
from db.labels.label import Label
from db.labels.store import LabelStore

PAIR = Pair("犬だ。", "猫だ。")


@pytest.fixture
def counts(tsunagi, settings, store):
    """Two projects beside the default, each with another label for the same pair."""
    tsunagi("project", "add", "pilot")
    tsunagi("project", "add", "senses", "--labels", "kwdlc")
    Accounts(store.database).add("boss", "long enough", is_admin=True)
    for name, word in ("default", "また"), ("pilot", "でも"), ("senses", "対比"):
        with closing(Database(settings.of_project(name))) as database:
            LabelStore(database).save(Label(PAIR, word))

    def count():
        found = {}
        for name in settings.project_names():
            with closing(Database(settings.of_project(name))) as database:
                found[name] = list(LabelStore(database).counts())
        return found

    return count


def test_a_purge_stays_within_its_project(tsunagi, counts):
    assert tsunagi("purge", PAIR.first, PAIR.second, "--project", "pilot").returncode == 0
    assert counts() == {"default": ["また"], "pilot": [], "senses": ["対比"]}


def test_a_backup_holds_every_project_and_restores_all_or_one(tsunagi, counts, tmp_path):
    before = counts()
    tsunagi("backup", file := tmp_path / "all.db")
    tsunagi("project", "remove", "senses")
    for name in "default", "pilot":
        tsunagi("purge", PAIR.first, PAIR.second, "--project", name)
    assert "holds no project x" in tsunagi("restore", file, "--project", "x").stderr
    tsunagi("restore", file, "--project", "pilot")
    assert counts() == {"default": [], "pilot": ["でも"]}
    tsunagi("restore", file)
    assert counts() == before
    assert "7 of its own" in tsunagi("project", "list").stdout


def test_a_removed_project_comes_back_without_touching_the_accounts(tsunagi, counts, store):
    before = counts()
    kept = tsunagi("project", "remove", "senses").stdout.split()[-1]
    tsunagi("project", "add", "senses")
    assert counts()["senses"] == []
    tsunagi("restore", kept)
    tsunagi("restore", kept, "--project", "copy")
    assert counts() == before | {"copy": ["対比"]}
    assert "holds no project default" in tsunagi("restore", kept, "--project", "default").stderr
    assert Accounts(store.database).verify("boss", "long enough")
