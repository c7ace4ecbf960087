"""Opening a database that is new, damaged, read-only or on a server."""

import ctypes
import json
import multiprocessing
import os
import resource
import shutil
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import Engine, text
from sqlalchemy import event as hooks

from connective.errors import TsunagiError
from connective.pairs.pair import Pair
from connective.runtime.settings import Settings
from db.backups import back_up, restore
from db.database import Database
from db.labels.label import Label
from db.labels.store import LabelStore
from db.schema import OptionRow
from tests.conftest import ROOT

LABEL = Label(Pair("犬だ", "猫だ"), "また")
sqlite_only = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
postgresql_only = pytest.mark.parametrize("settings", ["postgresql"], indirect=True)


def exit_codes(*works):
    processes = [multiprocessing.get_context("fork").Process(target=work) for work in works]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


@sqlite_only
def test_an_emptied_database_is_refused_until_it_is_restored(store, settings, tsunagi, tmp_path):
    saved = store.save(LABEL)
    back_up(store.database, tmp_path / "a.db")
    store.database.close()
    tsunagi("export", tmp_path / "a.jsonl")
    last_good_export = (tmp_path / "a.jsonl").read_bytes()
    for content in b"", b"S":
        settings.database_file.write_bytes(content)
        assert "tsunagi restore" in tsunagi("export", tmp_path / "a.jsonl").stderr
        assert settings.database_file.read_bytes() == content
    assert (tmp_path / "a.jsonl").read_bytes() == last_good_export
    restore(settings, tmp_path / "a.db")
    assert list(store.current()) == [saved]


@sqlite_only
def test_a_database_lost_under_a_running_store_is_not_made_empty(store, settings):
    store.database.close()
    settings.database_file.unlink()
    with pytest.raises(TsunagiError, match="unable to open"):
        store.counts()
    assert not settings.database_file.exists()


@sqlite_only
@pytest.mark.parametrize("moment", ["connect", "commit"])
def test_a_crash_while_the_first_database_is_made_leaves_none(settings, moment):
    def crash():
        hooks.listen(Engine, moment, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
        Database(settings)

    assert (exit_codes(crash), settings.database_file.exists()) == ([-9], False)
    with closing(Database(settings)) as database:
        assert LabelStore(database).save(LABEL).id == 1


def test_several_processes_may_be_the_first_at_once(settings):
    together = multiprocessing.get_context("fork").Barrier(4)

    def start():
        together.wait()
        LabelStore(Database(settings)).save(Label(Pair(f"{os.getpid()}だ", "猫だ"), "また"))

    assert exit_codes(*[start] * 4) == [0] * 4
    with closing(Database(settings)) as database:
        assert LabelStore(database).counts() == {"また": 4}


def test_a_failed_copy_leaves_nothing_behind(store, settings, tmp_path):
    def copy_to_a_small_disk():
        database = Database(settings)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))
        with pytest.raises(TsunagiError, match="was not written"):
            database.copy_to(tmp_path / "copies" / "a.db")

    with store.database.writing() as session:  # more than the cache holds, so it fails midway
        session.add(OptionRow(name="ballast", value={"text": "x" * 5_000_000}))
    (tmp_path / "copies").mkdir()
    store.database.close()  # a connection must not cross a fork
    assert exit_codes(copy_to_a_small_disk) == [0]
    assert list((tmp_path / "copies").iterdir()) == []


def heed_permissions():
    """Root ignores permission bits only while it has CAP_DAC_OVERRIDE, so the child gives it up."""
    pr_capbset_drop, cap_dac_override = 24, 1
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0) == 0


@sqlite_only
@pytest.mark.parametrize("state", ["of an older schema", "in use"])
def test_a_read_only_home_is_exported_and_backed_up(settings, python, tmp_path, state):
    def run(*arguments):
        command = python(
            ROOT / "app.py", *arguments, preexec_fn=heed_permissions, stderr=subprocess.PIPE
        )
        return command.communicate()[1]

    settings.home.mkdir()
    shutil.copy(Path(__file__).parent / "fixtures" / "schema-0001.db", settings.database_file)
    owner = Database(settings, schema="0002") if state != "in use" else Database(settings)
    if state == "in use":
        LabelStore(owner).save(LABEL)  # which is in the log alone
    else:
        owner.close()
    before = sorted(settings.home.iterdir())
    for path in settings.home, *before:
        path.chmod(0o555)
    try:
        assert run("export", tmp_path / "a.jsonl") == run("backup", tmp_path / "a.db") == ""
        assert "read-only" in run("imports", "--undo", "1")
        assert sorted(settings.home.iterdir()) == before
    finally:
        for path in settings.home, *before:
            path.chmod(0o755)
        owner.close()
    rows = list(map(json.loads, (tmp_path / "a.jsonl").read_text(encoding="utf-8").splitlines()))
    with closing(Database(settings, tmp_path / "a.db")) as backup:
        assert len(rows) == len(list(LabelStore(backup).current())) == 5 + (state == "in use")


@postgresql_only
def test_a_dropped_connection_is_made_anew(store, settings):
    saved = store.save(LABEL)
    with closing(Database(settings)) as other, other.reading() as session:
        dropping = """SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
                      WHERE datname = current_database() AND pid <> pg_backend_pid()"""
        assert any(session.scalars(text(dropping)).all())
    assert list(store.current()) == [saved]


@postgresql_only
@pytest.mark.parametrize("encoding", ["SQL_ASCII", "EUC_JP"])
def test_a_database_that_is_not_utf8_is_refused(store, settings, encoding):
    name, execute = f"{store.database.name}_other", store.database.outside_a_transaction
    execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING {encoding} LOCALE 'C'")
    try:
        with pytest.raises(TsunagiError, match=f"is in {encoding}, not UTF-8"):
            Database(Settings(database_url=f"{settings.database_url}_other"))
    finally:
        execute(f"DROP DATABASE {name} WITH (FORCE)")
