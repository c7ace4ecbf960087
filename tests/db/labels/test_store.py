import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st

from connective.errors import TsunagiError
from connective.pairs.pair import Pair
from db.database import Database
from db.labels.label import Label
from db.schema import Table

PAIR = Pair("ｲﾇが好き．", "猫は100%嫌い")


def connectives(store):
    return [event.label.connective for event in store.current()]


def test_the_migrations_build_the_schema(store):
    with store.database.reading() as session:
        assert (
            compare_metadata(MigrationContext.configure(session.connection()), Table.metadata) == []
        )


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_newer_database_is_refused_untouched(settings):
    Database(settings).close()
    with closing(sqlite3.connect(settings.database_file)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = settings.database_file.read_bytes()
    with pytest.raises(TsunagiError, match="newer Tsunagi"):
        Database(settings)
    assert settings.database_file.read_bytes() == before


def test_every_event_adds_to_the_history(store):
    saved = store.save(Label(PAIR, "しかし", annotator="a", model="v1", model_said="また"))
    store.edit(saved.pair_id, "だが", ["でも"], "", actor="b", is_admin=True)
    store.undo(store.delete(saved.pair_id, actor="c", is_admin=True).id, actor="d", is_admin=True)
    history = store.history(saved.pair_id)
    assert [
        (event.action, event.actor, event.label and event.label.connective) for event in history
    ] == [
        ("label", "a", "しかし"),
        ("edit", "b", "だが"),
        ("delete", "c", None),
        ("undo", "d", "しかし"),
        ("undo", "d", "だが"),
    ]
    assert history[0].label == saved.label
    assert (saved.label.pair.first, saved.label.model, saved.label.model_said) == (
        PAIR.first,
        "v1",
        "また",
    )


def test_undo_is_refused_once_the_label_has_changed(store):
    first = store.save(Label(PAIR, "しかし"))
    store.save(Label(Pair("イヌが好き。", "猫は100%嫌い。"), "だが"))
    with pytest.raises(TsunagiError, match="changed since"):
        store.undo(first.id, actor="boss", is_admin=True)
    assert connectives(store) == ["だが"]


def test_the_same_label_at_once_is_saved_once(store):
    with ThreadPoolExecutor(8) as threads:
        events = list(threads.map(store.save, [Label(PAIR, "しかし")] * 8))
    assert len(store.history(events[0].pair_id)) == 1


def test_an_unknown_connective_is_refused(store):
    with pytest.raises(TsunagiError, match="'しかーし' isn't a known"):
        store.save(Label(PAIR, "しかし", ["しかーし"]))
    assert connectives(store) == []


def test_a_label_reported_as_saved_survives_a_kill(store, python):
    writer = python(
        "-c",
        "from connective.runtime.settings import Settings; from db.database import Database\n"
        "from db.labels.store import Label, LabelStore, Pair\n"
        "store = LabelStore(Database(Settings()))\n"
        "for n in range(10**6): print(store.save(Label(Pair(f'犬が{n}匹', '猫だ'), 'また')).id)",
    )
    reported = [writer.stdout.readline() for _ in range(30)]
    writer.kill()
    reported += writer.stdout.readlines()
    assert set(map(int, reported)) <= {event.id for event in store.current()}


@given(st.lists(st.sampled_from(["しかし", "また", "でも", "undo", "undo"]), max_size=12))
def test_undo_steps_back_through_every_save(store, moves):
    pair, saves = Pair(f"{store.last_event()}番の文だ。", "次の文だ。"), []
    for move in moves:
        if move != "undo":
            event = store.save(Label(pair, move))
            assert event.is_repeat == (bool(saves) and saves[-1][1] == move)
            saves += [(event.id, move)] * (not event.is_repeat)
        elif saves:
            store.undo(saves.pop()[0], actor="boss", is_admin=True)
        found = store.find(pair)
        assert (found and found.label.connective) == (saves[-1][1] if saves else None)
