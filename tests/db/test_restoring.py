"""A restore checks everything before it changes anything."""

import errno
import random
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from connective.errors import TsunagiError
from connective.pairs.pair import Pair
from db import backups
from db.accounts import Accounts
from db.backups import back_up, restore
from db.labels.label import Label
from db.projects import create_project

sqlite_only = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


@pytest.fixture
def backup(store, tmp_path):
    store.save(Label(Pair("雨が降った。", "試合は続いた。"), "しかし", note="迷った"))
    back_up(store.database, tmp_path / "a.db")
    store.save(Label(Pair("犬だ。", "猫だ。"), "また"))
    return tmp_path / "a.db"


@pytest.fixture
def refusal(store, settings, tsunagi):
    """The one line that a restore ends with, once it is clear that nothing has changed."""

    def try_to_restore(file):
        before = list(store.current())
        [line] = (result := tsunagi("restore", file)).stderr.splitlines()
        assert result.returncode == 1 and "restoring" not in line
        assert list(store.current()) == before and not any(settings.backups.glob("*"))
        return line

    return try_to_restore


def edit(file, *statements):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(";".join(statements))


def test_a_name_that_is_taken_is_found_before_the_default_project_changes(
    store, settings, refusal, tmp_path
):
    create_project(pilot := settings.of_project("pilot"))
    back_up(store.database, tmp_path / "a.db", ["pilot"])
    pilot.folder.rename(settings.of_project("Pilot").folder)
    Accounts(store.database).add("boss", "long enough", is_admin=True)
    assert "There is a project Pilot already" in refusal(tmp_path / "a.db")
    assert Accounts(store.database).all()


@sqlite_only
@pytest.mark.parametrize("has_checksum", [True, False], ids=["new", "old"])
@pytest.mark.parametrize(("written", "damaged"), [("試合", "試験"), ("迷った", "迷うた")])
def test_damaged_text_is_refused(backup, refusal, has_checksum, written, damaged):
    if not has_checksum:
        edit(backup, "DROP TABLE checksum")
    backup.write_bytes(backup.read_bytes().replace(written.encode(), damaged.encode(), 1))
    assert "Nothing was restored" in refusal(backup)


@sqlite_only
def test_a_damaged_byte_is_refused_or_harmless(store, settings, backup, tmp_path):
    restore(settings, backup)
    whole, expected, refused = backup.read_bytes(), list(store.current()), 0
    for place in random.Random(0).sample([n for n, byte in enumerate(whole) if byte], 60):
        backup.write_bytes(whole[:place] + bytes([whole[place] ^ 0x81]) + whole[place + 1 :])
        try:
            restore(settings, backup)
        except TsunagiError:
            refused += 1
        assert list(store.current()) == expected
    assert refused > 40


@sqlite_only
@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM counters",
        "DELETE FROM pairs",
        "DELETE FROM label_events",
        "DROP TABLE users",
        "ALTER TABLE pairs DROP COLUMN extra",
        "UPDATE alembic_version SET version_num = '0000'",
        "UPDATE alembic_version SET version_num = '0001'",
        "UPDATE alembic_version SET version_num = '9999'",
        "UPDATE pairs SET extra = '{'",
        "UPDATE label_events SET also_fits = '7'",
        "UPDATE label_events SET model_probability = 'high'",
        "UPDATE options SET value = '[]'",
        """UPDATE options SET value = '{"name": "../x"}' WHERE name = 'project'""",
        """UPDATE options SET value = '{"a": 1}' WHERE name = 'own_connectives'""",
        """INSERT INTO options VALUES ('policy', '{"blind": 7}')""",
        "INSERT INTO files VALUES ('models/live.json', 'text')",
        "INSERT INTO files VALUES ('models/live.json', x'7b')",
        "INSERT INTO files VALUES ('projects/a.db', x'00')",
        "INSERT INTO files VALUES ('models/v1/a', x'00'), ('models/v1/a/b', x'00')",
    ],
)
def test_an_old_backup_that_was_edited_is_refused_in_one_line(backup, refusal, statement):
    edit(backup, "DROP TABLE checksum", statement)
    assert "Nothing was restored" in refusal(backup)


@sqlite_only
def test_an_old_backups_damaged_version_is_refused_until_it_is_taken_out(
    store, settings, predictor, refusal, tmp_path
):
    replace(predictor.version, head=predictor.scorer().head).save(settings.models / "v1")
    back_up(store.database, file := tmp_path / "a.db")
    cut_short = "UPDATE files SET content = substr(content, 1, 999) WHERE name LIKE '%weights%'"
    edit(file, "DROP TABLE checksum", cut_short)
    assert "v1 is damaged" in refusal(file)
    edit(file, "DELETE FROM files WHERE name LIKE 'models/v1/%'")
    restore(settings, file)


@sqlite_only
def test_a_backup_that_was_copied_into_place_is_backed_up_whole(settings, tsunagi, tmp_path):
    tsunagi("activate", "compact")
    tsunagi("backup", tmp_path / "a.db")
    pointer = (settings.models / "live.json").read_bytes()
    for part in settings.home.glob("tsunagi.db*"):
        part.unlink()
    shutil.copy(tmp_path / "a.db", settings.database_file)
    tsunagi("backup", tmp_path / "b.db")
    assert tsunagi("restore", tmp_path / "b.db").returncode == 0
    assert (settings.models / "live.json").read_bytes() == pointer


@pytest.mark.parametrize("failing", ["pilot", "default"])
def test_a_failure_half_way_loses_nothing_and_the_restore_can_be_run_again(
    store, settings, tsunagi, monkeypatch, tmp_path, failing
):
    create_project(settings.of_project("pilot"))
    back_up(store.database, file := tmp_path / "a.db", ["pilot"])
    store.save(Label(Pair("犬だ。", "猫だ。"), "また"))
    Accounts(store.database).add("boss", "long enough", is_admin=True)
    replace_files = backups._replace_files

    def fill_the_disk(project, *others):
        replace_files(project, *others)
        if project.project == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(backups, "_replace_files", fill_the_disk)
        [line] = tsunagi("restore", file).stderr.splitlines()
    assert f"The labels of {failing} were not restored" in line and "No space left" in line
    assert ("Only pilot could be restored" in line) == (failing == "default")
    assert str(settings.backups) in line
    assert store.counts() == {"また": 1} and Accounts(store.database).all()
    assert tsunagi("restore", file).returncode == 0
    assert store.counts() == {}
