import json
import multiprocessing
import random
import shutil
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import event as hooks

from connective.errors import TsunagiError
from connective.inference.versions.registry import Registry
from connective.inventories.inventory import Connective
from connective.inventories.inventory_file import InventoryFile
from connective.pairs.pair import Pair
from db.accounts import Accounts
from db.backups import back_up, restore
from db.database import Database, replace_tables
from db.jobs import JobStore
from db.labels.label import Label
from db.labels.purging import purge, stored_id
from db.labels.store import LabelStore
from db.transfer.exporting import export_labels
from db.transfer.importing import import_labels
from tests.toys import toy_pairs, write_pairs

FIXTURES = Path(__file__).parent / "fixtures"
sqlite_only = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


def rows_of(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def integrity(settings):
    with closing(sqlite3.connect(settings.database_file)) as connection:
        return connection.execute("PRAGMA integrity_check").fetchall()


def test_the_first_schema_opens_whole_and_is_backed_up_first(settings, tmp_path):
    old = Path(shutil.copy(FIXTURES / "schema-0001.db", tmp_path))
    with (
        closing(Database(settings, old, "0001")) as source,
        closing(Database(settings, schema="0001")) as target,
        source.reading() as reading,
        target.writing() as writing,
    ):
        replace_tables(reading, writing, but=set())
    if not settings.database_url:
        shutil.copy(old, settings.database_file)
    store = LabelStore(Database(settings))
    export_labels(store, tmp_path / "now.jsonl")
    new_keys = {"blind": False, "adjudicated": False}
    exported = FIXTURES / "schema-0001.jsonl"
    assert rows_of(tmp_path / "now.jsonl") == [row | new_keys for row in rows_of(exported)]
    assert [event.action for event in store.history(2)] == ["label", "delete", "undo", "import"]
    assert JobStore(store.database).get(1).state == "cancelled"
    assert import_labels(store, exported).duplicates == 5
    assert store.undo(store.history(1)[-1].id, actor="boss", is_admin=True).label.words == [
        "しかし",
        "でも",
    ]
    assert store.save(Label(Pair("犬だ", "猫だ"), "また")).pair_id == 7

    [backup] = settings.backups.iterdir()
    restore(settings, backup)
    export_labels(store, tmp_path / "again.jsonl")
    assert rows_of(tmp_path / "again.jsonl") == rows_of(tmp_path / "now.jsonl")


def test_a_backup_restores_under_a_running_store(store, settings, tmp_path):
    InventoryFile(settings).add([Connective("てか", "雑談")])
    Accounts(store.database).add("a", "long enough", is_admin=True)
    kept = store.save(Label(Pair("犬だ", "猫だ", extra={"n": [1]}), "てか"))
    back_up(store.database, tmp_path / "a.db")
    lost = store.save(Label(Pair("雨だ", "寒い"), "また"))
    settings.own_connectives.unlink()

    [set_aside] = restore(settings, tmp_path / "a.db")
    assert list(store.current()) == [kept]
    assert "てか" in InventoryFile(settings).current()
    assert Accounts(store.database).verify("a", "long enough")
    assert store.save(Label(Pair("雪だ", "白い"), "また")).pair_id > lost.pair_id
    restore(settings, set_aside)
    assert list(store.current()) == [kept, lost]


def test_a_file_that_is_no_backup_changes_nothing(store, settings, tmp_path):
    saved = store.save(Label(Pair("犬だ", "猫だ"), "また"))
    back_up(store.database, tmp_path / "a.db")
    whole = (tmp_path / "a.db").read_bytes()
    for content in b"", b"first,second", whole[: len(whole) // 2]:
        (tmp_path / "b.db").write_bytes(content)
        with pytest.raises(TsunagiError, match="Nothing was restored"):
            restore(settings, tmp_path / "b.db")
    assert list(store.current()) == [saved]


@sqlite_only
def test_a_damaged_database_is_set_aside_by_a_restore(store, settings, tmp_path):
    saved = store.save(Label(Pair("犬だ", "猫だ"), "また"))
    back_up(store.database, tmp_path / "a.db")
    store.database.close()
    settings.database_file.write_bytes(b"ruined" * 999)
    assert restore(settings, tmp_path / "a.db")[0].read_bytes().startswith(b"ruined")
    assert list(store.current()) == [saved]


def test_a_purged_pair_leaves_no_trace(store, settings, tmp_path):
    secret = Pair("合言葉は山である。", "返事は川である。")
    text = f"まず朝の話をしよう。また、昼の話もしよう。{secret.first}そして、{secret.second}"
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    import_labels(store, write_pairs(tmp_path / "a.jsonl", toy_pairs(200)))
    import_labels(store, tmp_path / "a.txt")
    saved = store.save(Label(secret, "また", note="内緒のメモ"))
    store.edit(saved.pair_id, "しかし", [], "", actor="boss", is_admin=True)

    def traces():
        if settings.database_url:
            back_up(store.database, file := settings.new_backup("test"))
        files = [file] if settings.database_url else settings.home.glob("tsunagi.db*")
        stored = b"".join(file.read_bytes() for file in files)
        return [word for word in ("合言葉", "返事は", "内緒") if word.encode() in stored]

    assert len(traces()) == 3
    assert purge(store, stored_id(store, secret)) == (0, [], [], None)
    assert (traces(), store.history(saved.pair_id)) == ([], [])
    assert sum(store.counts().values()) == 201
    with pytest.raises(TsunagiError, match="no longer stored"):
        store.save(Label(secret, "また"), saved.pair_id)


@sqlite_only
def test_a_full_disk_is_named_and_harms_nothing(store, settings, tmp_path):
    saved = store.save(Label(Pair("犬だ", "猫だ"), "また"))
    store.database.close()

    @hooks.listens_for(store.database._engine, "connect")
    def forbid_growth(connection, _record):
        connection.execute("PRAGMA max_page_count = 1")  # which means no more than it has

    with pytest.raises(TsunagiError, match="disk is full"):
        import_labels(store, write_pairs(tmp_path / "a.jsonl", toy_pairs(500)))
    with pytest.raises(TsunagiError, match="disk is full"):
        store.save(Label(Pair("あ" * 2000, "い" * 2000), "また"))
    assert (list(store.current()), integrity(settings)) == ([saved], [("ok",)])


def work_until_killed(settings, version, turn, acknowledged):
    store, registry = LabelStore(Database(settings)), Registry(settings)
    for event in count():
        if turn % 3 == 0:
            event = store.save(Label(Pair(f"{turn}と{event}だ", "猫だ"), "また"))
            print(event.id, file=acknowledged, flush=True)
        elif turn % 3 == 1:
            pairs = [Pair(f"{turn}と{event}と{n}だ", "猫だ", "しかし") for n in range(100)]
            import_labels(store, write_pairs(settings.home / "a.jsonl", pairs))
        else:
            version.save(folder := registry.next_folder())
            registry.activate(folder.name)


@sqlite_only
def test_fifty_kills_lose_nothing(store, settings, predictor, serve, tmp_path):
    version = replace(predictor.version, head=predictor.scorer().head)
    generator, registry, log = random.Random(0), Registry(settings), tmp_path / "acknowledged"
    with log.open("a") as acknowledged:
        for turn in range(50):
            store.database.close()  # a connection must not cross a fork
            victim = multiprocessing.get_context("fork").Process(
                target=work_until_killed, args=(settings, version, turn, acknowledged)
            )
            victim.start()
            time.sleep(generator.uniform(0.05, 0.35))
            victim.kill()
            victim.join()
            assert (victim.exitcode, integrity(settings)) == (-9, [("ok",)])
            assert store.counts().get("しかし", 0) % 100 == 0
            assert type(version).load(registry.folder_of(registry.live())).head
    saved = set(map(int, log.read_text().split()))
    assert saved and saved <= {event.id for event in store.current()}
    assert store.counts()["しかし"] and registry.live() != "default"
    serve("--host", "127.0.0.1")
