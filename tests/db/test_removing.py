"""A removal or a restore loses no label that was acknowledged, and nothing else either."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest
from sqlalchemy import event as hooks

from connective.errors import NoSuchProjectError
from connective.pairs.pair import Pair
from db import backups
from db.backups import back_up
from db.database import Database
from db.labels.label import Label
from db.labels.store import LabelStore
from db.projects import create_project

EARLY, LATE = (Label(Pair(first, "猫だ。"), "また") for first in ("犬だ。", "鳥だ。"))


def firsts(database):
    with closing(database):
        return [event.label.pair.first for event in LabelStore(database).current()]


@pytest.fixture
def pilot(settings):
    create_project(pilot := settings.of_project("pilot"))
    return pilot


@pytest.fixture
def client(pilot):
    """It has the project open, as a server does."""
    with closing(Database(pilot)) as database:
        LabelStore(database).save(EARLY)
        yield LabelStore(database)


def writers_must_wait(database):
    if not database.is_sqlite:
        return database.outside_a_transaction(
            "SELECT 1 FROM pg_locks JOIN pg_database ON oid = database "
            "WHERE locktype = 'advisory' AND datname = current_database()"
        )
    with closing(sqlite3.connect(database.name, timeout=0)) as connection:
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            return True
    return False


@pytest.fixture
def late_saves(client, monkeypatch):
    """A save begins just after each safety backup, and ends there unless it is made to wait."""
    saves, has_begun = [], Event()
    hooks.listen(client.database._engine, "checkout", lambda *_: has_begun.set())

    def back_up_and_save(*arguments):
        back_up(*arguments)
        must_wait = writers_must_wait(client.database)
        has_begun.clear()
        saves.append(threads.submit(client.save, LATE))
        has_begun.wait() if must_wait else saves[-1].result()

    monkeypatch.setattr(backups, "back_up", back_up_and_save)
    with ThreadPoolExecutor() as threads:
        yield saves


def test_a_save_during_a_removal_is_refused(pilot, late_saves):
    kept = backups.back_up_and_delete(pilot)
    assert isinstance(late_saves[0].exception(), NoSuchProjectError)
    assert firsts(Database(pilot, kept)) == ["犬だ。"]
    assert list(pilot.folder.parent.iterdir()) == []


def test_a_save_during_a_restore_waits_and_is_kept(pilot, client, late_saves, tmp_path):
    back_up(client.database, tmp_path / "a.db")
    backups.restore(pilot, tmp_path / "a.db")
    assert late_saves[0].result()
    assert firsts(Database(pilot)) == ["犬だ。", "鳥だ。"]


def test_a_removed_project_takes_no_label_and_nor_does_its_namesake(pilot, client):
    backups.back_up_and_delete(pilot)
    with pytest.raises(NoSuchProjectError):
        Database(pilot)
    assert not pilot.folder.exists()
    create_project(pilot)
    with pytest.raises(NoSuchProjectError):
        client.save(LATE)
    assert firsts(Database(pilot)) == []


def test_a_removal_that_was_cut_off_leaves_nothing_to_a_namesake(pilot, client):
    pilot.project_mark.rename(pilot.folder / "removed")
    create_project(pilot)
    assert firsts(Database(pilot)) == []


def test_pretraining_runs_are_kept_and_come_back(pilot, tsunagi):
    (text := pilot.pretraining / "p1/text/excerpts.jsonl").parent.mkdir(parents=True)
    text.write_text("{}")
    removed = tsunagi("project", "remove", "pilot")
    [runs] = pilot.backups.glob("*.pretraining")
    assert str(runs) in removed.stderr and not pilot.folder.exists()
    assert tsunagi("restore", removed.stdout.split()[-1]).returncode == 0
    assert text.read_text() == "{}"


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_client_follows_a_database_that_was_replaced(pilot, client, tmp_path):
    back_up(client.database, tmp_path / "a.db")
    for part in pilot.folder.glob("tsunagi.db*"):  # as a restore does with a damaged one
        shutil.move(part, tmp_path)
    backups.restore(pilot, tmp_path / "a.db")
    client.save(LATE)
    assert firsts(Database(pilot)) == ["犬だ。", "鳥だ。"]
